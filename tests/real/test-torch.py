"""PyTorch trains from a DataLoader with three workers, whose calls are counted."""

import real
import support
import workloads

# Only the workers call adler32: once for each item.
SCRIPT = """
import zlib
import torch

class Items(torch.utils.data.Dataset):
    def __len__(self):
        return 240

    def __getitem__(self, index):
        assert torch.utils.data.get_worker_info()
        seed = zlib.adler32(bytes([index]))
        features = torch.rand(64, generator=torch.Generator().manual_seed(seed))
        return features, features.cumsum(0)[-1:]

torch.manual_seed(1)
model = torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.ReLU(), torch.nn.Linear(256, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
for features, target in torch.utils.data.DataLoader(Items(), batch_size=8, num_workers=3):
    optimizer.zero_grad()
    loss = torch.nn.functional.mse_loss(model(features), target)
    loss.backward()
    optimizer.step()
    print(f"{loss.item():.2f}")
try:
    torch.ones(2) @ torch.ones(3)
except RuntimeError as error:
    print(str(error).splitlines()[0])
"""


class Torch(real.RealProgram):
    def test_data_loader(self):
        profile = self.same_with_soprof([workloads.python_with("torch"), "-c", SCRIPT])
        self.assert_counted(profile, "libtorch_cpu")
        self.assertEqual(support.function(profile, "adler32", "libz.so.1")["calls"], 240)

        processes = [support.report_json(path) for path in (self.tmp / "out").glob("*/*.soprof")]
        workers = [process for process in processes
                   if any(row["symbol"] == "adler32" and row["calls"] == 80 for row in process["functions"])]
        self.assertEqual(len(workers), 3)
        for worker in workers:
            self.assert_counted(worker, "libtorch_cpu")
