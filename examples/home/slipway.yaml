# The account of `slipway demo home`. Deploy v42 to web, with d, to meet a colliding registration, a
# security group that is still updating, and a rollback by the circuit breaker.
version: 1
vars: {tag: v41, registry: 123456789012.dkr.ecr.us-east-1.amazonaws.com}
aws: {region: us-east-1, cluster: prod, account: "123456789012"}
azure: {resource_group: shop, location: westus}

services:
  # These four share the family "shop".
  api:
    image: ${registry}/api:${tag}
    needs: [migrate, subnet/app]
  web:
    image: ${registry}/web:${tag} # v42 needs PAYMENTS_URL, which nobody has set
    needs: [api, subnet/app]
  worker:
    image: ${registry}/worker:${tag}
    needs: [api]
  mailer:
    image: ${registry}/mailer:${tag}

  billing:
    image: ${registry}/billing:${tag}
    needs: [api]
    approve: true
  checkout:
    image: {checkout: "${registry}/checkout:${tag}"}
    bake: 10s

  # Other pipelines release these.
  auth: {}
  cart: {}
  catalog: {}
  geo: {}
  ledger: {}
  reports: {}
  search: {}
  thumbnails: {}

tasks:
  migrate: {service: api, command: [bin/migrate]}
  warm-cache: {service: catalog, command: [bin/warm-cache]} # after catalog, which does not need it

security_groups:
  edge:
    rules:
      https: {priority: 100, port: 443, source: Internet}
      ssh-bastion: {priority: 200, port: 22, source: 10.0.9.0/26}
      no-ssh: {priority: 900, access: deny, port: 22, source: "*"}

subnets:
  app: {virtual_network: main, security_group: edge}
