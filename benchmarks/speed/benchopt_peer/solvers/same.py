from benchopt import BaseSolver


class Solver(BaseSolver):
    name = "same"

    def set_objective(self, data):
        self.data = data

    def run(self, _):
        self.estimate = self.data

    def get_result(self):
        return {"estimate": self.estimate}
