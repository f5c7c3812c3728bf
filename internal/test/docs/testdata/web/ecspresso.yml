region: us-east-1
cluster: prod
service: web
task_definition: task.json
