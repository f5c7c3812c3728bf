{ region: 'us-east-1', cluster: 'prod', service: 'api', task_definition: 'task.json' }
