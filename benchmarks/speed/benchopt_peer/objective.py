"""With the files beside it, the study that does nothing as a benchopt benchmark."""

from benchopt import BaseObjective


class Objective(BaseObjective):
    name = "nothing"
    sampling_strategy = "run_once"

    def set_data(self, data):
        self.data = data

    def get_objective(self):
        return {"data": self.data}

    def evaluate_result(self, estimate):
        return {"value": estimate}

    def get_one_result(self):
        return {"estimate": 0.0}
