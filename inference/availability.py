"""Which models are offered, and whether any can run here, found out without importing torch."""

from importlib.util import find_spec

from django.conf import settings

from accounts.errors import UserError

DEFAULT_MODEL = "resnet50.a1_in1k"
# timm has no weights for the ResNet152v2 of the paper.
CRT_MODELS = {
    "alexnet.tv_in1k": "AlexNet",
    "vgg19.tv_in1k": "VGG19",
    "resnet152.a1h_in1k": "ResNet-152",
}
VTELOS_NETWORKS = {
    "alexnet.tv_in1k": "AlexNet",
    "zfnet": "ZFNet",
    "vgg16.tv_in1k": "VGG16",
    "googlenet.tv_in1k": "GoogLeNet",
    DEFAULT_MODEL: "ResNet-50",
    "densenet121.tv_in1k": "DenseNet-121",
    "attention56": "Residual Attention Network",
    "seresnet50.a1_in1k": "SE-ResNet-50",
}
WITHOUT_WEIGHTS = ("zfnet", "attention56")
NETWORKS = {"resnet18.a1_in1k": "ResNet-18", **VTELOS_NETWORKS, **CRT_MODELS}
MAX_NAME_LENGTH = 150
HOW_TO_INSTALL = (
    "Running models needs the “cnn” extra. Install it from the project's folder with "
    'pip install ".[cnn]", then restart.'
)


class ModelError(UserError):
    pass


def has_cnn_extra() -> bool:
    return all(find_spec(package) for package in ("torch", "torchvision", "timm"))


def can_run_models() -> bool:
    return settings.MODEL_WORKERS or has_cnn_extra()


def require_cnn_extra() -> None:
    if not has_cnn_extra():
        raise ModelError(HOW_TO_INSTALL)


def check_name(model: str) -> None:
    if not 0 < len(model) <= MAX_NAME_LENGTH:
        raise ModelError(f"Give the name of a timm model, such as {DEFAULT_MODEL}.")
