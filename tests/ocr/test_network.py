import numpy as np
import pytest
from scipy.signal import correlate

from trynext.ocr import network
from trynext.ocr.network import Layer, convolve
from trynext.ocr.photo import Photo


@pytest.mark.parametrize("kernel", [(3, 3), (4, 1), (1, 5), (1, 1)])
@pytest.mark.parametrize("stride", [(1, 1), (2, 1), (2, 2)])
def test_convolution_agrees_with_scipy(kernel, stride, monkeypatch):
    monkeypatch.setattr(network, "CACHED_VALUES", 500)
    rng, layer = np.random.default_rng(0), Layer(1, kernel, stride)
    image, weights = rng.random((11, 14, 3), np.float32), rng.random((*kernel, 3), np.float32)
    expected = correlate(np.pad(image, (*layer.padding, (0, 0))), weights, "valid")[
        :: stride[0], :: stride[1]
    ]
    assert convolve(image[None], weights.reshape(-1, 1), layer)[0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("zoom", [0.11, 0.5, 1, 2.5])
def test_a_view_keeps_places_at_any_zoom(zoom):
    pixels = np.zeros((400, 600, 3), np.uint8)
    pixels[160:240, 200:280] = 255
    view = Photo(pixels, size=(1200, 800)).view(300, 200, (zoom, zoom), (int(400 * zoom),) * 2)[..., 0]
    middle = [np.average(np.arange(len(view)) + 0.5, weights=view.sum(axis)) for axis in (0, 1)]
    assert middle == pytest.approx([180 * zoom, 200 * zoom], abs=0.25)
