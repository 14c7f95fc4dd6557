fabricgen: 1
name: lab
gpu_classes:
  big: {model: h100-sxm}
planning:
  gpu_classes:
    big:
      steps:
        launch:
          gpus: 64
          starts: 2031-09-01
          ends: 2031-03-31
