"""A training loop whose time is split between the model and three workers that prepare its data."""

import zlib

import torch


def decode(index):
    return zlib.adler32(zlib.compress(bytes(range(256)) * 1500 + bytes([index % 256]), 9))  # the decoding


def augment(features):
    total = 0
    for step in range(12000):
        total += step * step % 7
    return features * (1 + total % 3)


class Items(torch.utils.data.Dataset):
    def __len__(self):
        return 2400

    def __getitem__(self, index):
        features = augment(torch.rand(256, generator=torch.Generator().manual_seed(decode(index))))
        return features, features.mean(0, keepdim=True)


def predict(model, features):
    return model(features)  # the forward pass


def learn(loss):
    loss.backward()  # the backward pass


def train():
    torch.set_num_threads(1)
    layers = [torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 512), torch.nn.ReLU()]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(512, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    for features, target in torch.utils.data.DataLoader(Items(), batch_size=32, num_workers=3):
        optimizer.zero_grad()
        learn(torch.nn.functional.mse_loss(predict(model, features), target))
        optimizer.step()
    print("trained")


train()
