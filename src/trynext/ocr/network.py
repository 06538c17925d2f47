"""Small convolutional networks. One forward pass serves NumPy, for reading, and JAX, for training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.persistence.stored import Stored

# For each layer, a [kernel rows x kernel columns x inputs, outputs] matrix and a bias.
Weights = Sequence[tuple[Array, Array]]
CACHED_VALUES = 120_000  # windows are unfolded in bands that stay in the processor's cache


@dataclass(frozen=True)
class Layer(Stored):
    """A convolution, padded along the sides where its kernel is odd, and then ReLU unless it is linear."""

    outputs: int
    kernel: tuple[int, int] = (3, 3)
    stride: tuple[int, int] = (1, 1)
    residual: bool = False
    linear: bool = False

    @property
    def padding(self) -> tuple[tuple[int, int], ...]:
        return tuple((size // 2, size // 2) if size % 2 else (0, 0) for size in self.kernel)


def convolve(x: Array, matrix: Array, layer: Layer) -> Array:
    """Every window of [images, rows, columns, channels] times the matrix."""
    if layer.kernel == layer.stride == (1, 1):
        return x @ matrix
    # np.pad and sliding_window_view would cost a small strip more than its arithmetic does.
    (above, _), (beside, _) = layer.padding
    images, tall, wide, channels = x.shape
    padded = np.zeros((images, tall + 2 * above, wide + 2 * beside, channels), np.float32)
    padded[:, above : above + tall, beside : beside + wide] = x
    rows, columns = ((padded.shape[1 + i] - layer.kernel[i]) // layer.stride[i] + 1 for i in (0, 1))
    each, down, across, value = padded.strides
    steps = each, down * layer.stride[0], across * layer.stride[1], down, across, value
    windows: Array = np.ndarray(
        (images, rows, columns, *layer.kernel, channels), np.float32, padded, 0, steps
    )
    result = np.empty((images, rows, columns, layer.outputs), np.float32)
    band = max(CACHED_VALUES // (columns * len(matrix)), 1)
    for image in range(images):
        for row in range(0, rows, band):
            unfolded = np.ascontiguousarray(windows[image, row : row + band]).reshape(-1, len(matrix))
            np.matmul(unfolded, matrix, out=result[image, row : row + band].reshape(-1, layer.outputs))
    return result


def _rectify(x: Array) -> Array:
    return np.maximum(x, 0, out=x)


def forward(
    layers: Sequence[Layer],
    weights: Weights,
    x: Array,
    convolve: Callable[[Array, Array, Layer], Array] = convolve,
    rectify: Callable[[Array], Array] = _rectify,
) -> Array:
    for layer, (matrix, bias) in zip(layers, weights, strict=True):
        y = convolve(x, matrix, layer)
        y += bias
        if not layer.linear:
            y = rectify(y)
        if layer.residual:
            y += x
        x = y
    return x


@dataclass(frozen=True)
class Network(Stored):
    layers: tuple[Layer, ...]
    weights: tuple[tuple[Array, Array], ...]

    def __call__(self, image: Array) -> Array:
        """From [rows, columns, channels] to the same at the network's stride."""
        return forward(self.layers, self.weights, image[None])[0]


def initial_weights(layers: Sequence[Layer], inputs: int, rng: np.random.Generator) -> Weights:
    """He's initialisation, shrunk for residual and output layers lest depth inflate the signal."""
    weights = []
    for layer in layers:
        fan_in = inputs * layer.kernel[0] * layer.kernel[1]
        deviation = np.sqrt(2 / fan_in) * (0.3 if layer.residual or layer.linear else 1)
        matrix = rng.normal(0, deviation, (fan_in, layer.outputs))
        weights.append((matrix.astype(np.float32), np.zeros(layer.outputs, np.float32)))
        inputs = layer.outputs
    return weights
