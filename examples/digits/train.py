"""Trains a small MLP on scikit-learn's digits. Writes its weights, and the digits that it was not trained on."""

import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split


def main(folder: Path) -> None:
    torch.manual_seed(0)
    digits = load_digits()
    images, labels = torch.tensor(digits.data / 16, dtype=torch.float32), torch.tensor(digits.target)
    train_images, test_images, train_labels, test_labels = train_test_split(images, labels, random_state=0)

    model = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Linear(32, 10))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(300):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(train_images), train_labels).backward()
        optimizer.step()

    logits = model(test_images).detach()
    folder.mkdir(parents=True, exist_ok=True)
    save_file(model.state_dict(), folder / "mlp.safetensors")
    save_file({"images": test_images, "labels": test_labels, "logits": logits}, folder / "test.safetensors")
    print(f"PyTorch reads {(logits.argmax(1) == test_labels).sum()} of {len(test_labels)} digits correctly.")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "build/digits"))
