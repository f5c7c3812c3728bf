region: eu-west-1
service: shop-api
task_definition: task.json
timeout: 5m
