from benchopt import BaseDataset


class Dataset(BaseDataset):
    name = "zero"

    def get_data(self):
        return {"data": 0.0}
