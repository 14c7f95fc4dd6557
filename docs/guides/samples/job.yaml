name: tune
tenant: vision
gpus: 8
duration: 4 h
datasets: [patients]
