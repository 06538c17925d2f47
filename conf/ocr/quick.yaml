# Small networks and a short training: enough to read clear signs. docs/ocr.md explains every key.
scenes: 2000 # artificial photos to train on, of about ten words each
held_out_scenes: 30 # for CV, and again for the test, when no photos are given

# _target_ names the function that makes a stage. The other keys are its options.
detection:
  _target_: trynext.ocr.training.detection.train
  steps: 1100
  width: 48
  depth: 3
segmentation:
  _target_: trynext.ocr.training.segmentation.train
  steps: 1200
  width: 48
  depth: 3
classification:
  _target_: trynext.ocr.training.classification.train
  steps: 1800
  width: 48
  depth: 1
  batch_size: 16

# The learning curve trains the classifier again on each of these numbers of scenes. [] skips it.
curve:
  scenes: [4, 32, 256]
  classification: {steps: 200}
