# Faster R-CNN on ResNeXt-152 32x8d, with res5 as the box head, for Visual Genome's 1,600 object classes.
# Each region is the 2,048-wide mean of res5's output. What is not named here has detectron2's default.
VERSION: 2
INPUT: {FORMAT: BGR, MIN_SIZE_TEST: 600, MAX_SIZE_TEST: 1000}
MODEL:
  META_ARCHITECTURE: GeneralizedRCNN
  RESNETS: {DEPTH: 152, NUM_GROUPS: 32, WIDTH_PER_GROUP: 8, STRIDE_IN_1X1: false}
  RPN: {PRE_NMS_TOPK_TEST: 6000, POST_NMS_TOPK_TEST: 300}
  ROI_HEADS: {NAME: Res5ROIHeads, NUM_CLASSES: 1600}
  ROI_BOX_HEAD: {POOLER_RESOLUTION: 7, POOLER_SAMPLING_RATIO: 2}
