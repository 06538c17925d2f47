# Small networks and a short training: enough to read clear signs. docs/ocr.md explains every key.
scenes: 2500 # artificial photos to train on, of about ten words each
held_out_scenes: 40 # for CV, and again for the test, when no photos are given

# _target_ names the function that makes a stage. The other keys are its options.
detection:
  _target_: trynext.ocr.training.detection.train
  steps: 1000
  width: 48
  depth: 3
segmentation:
  _target_: trynext.ocr.training.segmentation.train
  steps: 1200
  width: 48
  depth: 3
classification:
  _target_: trynext.ocr.training.classification.train
  steps: 800
  width: 48
  depth: 1

# The learning curve trains the classifier again on each of these numbers of scenes. [] skips it.
curve:
  scenes: [8, 64, 512]
  classification: {steps: 120}
