"""ResNet-50 classifies 32 images in half precision. The weights are random."""

import torch
import torchvision
from stopwatch import run_torch

torch.manual_seed(1)
with torch.device("cuda"):
    model = torchvision.models.resnet50(zero_init_residual=True).half().eval()
    images, scores = torch.randn(32, 3, 224, 224).half(), torch.empty(32, 1000).half()
model.to(memory_format=torch.channels_last)
images = images.to(memory_format=torch.channels_last)
run_torch(lambda: scores.copy_(model(images)), {"images": images, "scores": scores})
