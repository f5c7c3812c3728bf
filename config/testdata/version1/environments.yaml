version: 1
vars: {tag: v1}
aws: {region: us-east-1, cluster: staging}
services:
  web: {image: "web:${tag}", environment: {MODE: test, RATE: 1}, needs: [seed]}
tasks:
  seed: {service: web, command: [bin/seed]}
environments:
  staging:
  prod:
    vars: {tag: v2}
    aws: {cluster: prod}
    services:
      web: {environment: {MODE: live}, needs: []}
      worker: {desired_count: 2}
    tasks:
      seed: {absent: true}
