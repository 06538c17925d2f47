# Larger networks and a longer training, for labelled photos of your own. docs/ocr.md explains every key.
scenes: 14000 # artificial photos to train on, of about ten words each
held_out_scenes: 150 # for CV, and again for the test, when no photos are given

# _target_ names the function that makes a stage. The other keys are its options.
detection:
  _target_: trynext.ocr.training.detection.train
  steps: 10000
  width: 48
  depth: 4
segmentation:
  _target_: trynext.ocr.training.segmentation.train
  steps: 10000
  width: 64
  depth: 4
classification:
  _target_: trynext.ocr.training.classification.train
  steps: 10000
  width: 64
  depth: 2

# The learning curve trains the classifier again on each of these numbers of scenes. [] skips it.
curve:
  scenes: [4, 32, 256, 2048]
  classification: {steps: 700, width: 48, depth: 1, batch_size: 16}
