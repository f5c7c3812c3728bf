version: 1
vars: {tag: v2}
aws: {region: us-east-1, cluster: prod, account: "123456789012"}
azure: {resource_group: shop, location: westus}

security_groups:
  edge:
    tags: {team: shop}
    rules:
      https: {priority: 100, port: 443, source: Internet}
      legacy: {absent: true}

services:
  api:
    image: example/api:${tag}
    environment: {MODE: production}
    circuit_breaker: true
    needs: [migrate]
  web: {image: "example/web:crash", needs: [api, edge]}
  worker: {image: "example/worker:${tag}", desired_count: 3, minimum_healthy_percent: 50, bake: 5s, wave: 1, approve: true}

tasks:
  migrate: {service: api, command: [bin/migrate]}

task_definitions:
  report:
    timeout: 5m
    task_definition:
      containerDefinitions: [{name: report, image: "example/report:${tag}", memory: 128}]

virtual_networks:
  main: {address_space: [10.0.0.0/16]}
subnets:
  front: {virtual_network: main, address_prefix: 10.0.1.0/24, security_group: edge}
public_ips:
  gateway: {dns_label: shop}
network_interfaces:
  vm0: {subnet: front, public_ip: gateway}
