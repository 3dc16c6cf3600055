"""Whether models can run here, found out without importing torch."""

from importlib.util import find_spec

from accounts.errors import UserError

DEFAULT_MODEL = "resnet50.a1_in1k"
SUGGESTED_MODELS = {
    DEFAULT_MODEL: "ResNet-50",
    "resnet18.a1_in1k": "ResNet-18, the quickest",
    "resnet152.a1h_in1k": "ResNet-152, nearest to the paper's",
    "vgg19.tv_in1k": "VGG19, as in the paper",
}
HOW_TO_INSTALL = (
    "Running models needs the “cnn” extra. Install it from the project's folder with "
    'pip install ".[cnn]", then restart.'
)


class ModelError(UserError):
    pass


def has_cnn_extra() -> bool:
    return all(find_spec(package) for package in ("torch", "torchvision", "timm"))
