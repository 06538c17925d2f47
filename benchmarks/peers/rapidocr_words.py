"""RapidOCR's words in each of the given photos, as lines of labels.jsonl. It runs on one thread."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import rapidocr

PADDING = 0.2  # RapidOCR's boxes exceed the ink by about this share of their height, above and below

# The models of its wheel, named so that it downloads nothing.
MODELS = {"Det": "PP-OCRv6_det_small", "Rec": "PP-OCRv6_rec_small", "Cls": "ch_ppocr_mobile_v2.0_cls_mobile"}
RUNTIME = {"intra_op_num_threads": 1, "inter_op_num_threads": 1, "enable_cpu_mem_arena": True}

folder = Path(rapidocr.__file__).with_name("models")
settings = {f"{stage}.model_path": f"{folder / name}.onnx" for stage, name in MODELS.items()}
settings |= {f"EngineConfig.onnxruntime.{key}": value for key, value in RUNTIME.items()}
engine = rapidocr.RapidOCR(params={"Global.log_level": "error", **settings})
cv2.setNumThreads(1)


def word(text, corners):
    (left, top), (right, bottom) = np.min(corners, axis=0).tolist(), np.max(corners, axis=0).tolist()
    padding = PADDING * (bottom - top)
    return {"box": [left, top + padding, right, bottom - padding], "text": text}


for path in map(Path, sys.argv[1:]):
    result = engine(str(path), return_word_box=True, use_cls=False)
    found = [entry for line in result.word_results for entry in line] if getattr(result, "txts", None) else []
    words = [word(text, corners) for text, sure, corners in found if corners is not None and sure >= 0.5]
    print(json.dumps({"image": path.name, "words": words}))
