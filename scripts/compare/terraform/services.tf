variable "services" { type = number }

resource "aws_ecs_task_definition" "app" {
  count                    = var.services
  family                   = "app-${count.index}"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 512
  # Without this, each change also deregisters the old revision, from the same token bucket.
  skip_destroy = true
  container_definitions = jsonencode([{
    name         = "app"
    image        = "example/app:${var.tag}"
    portMappings = [{ containerPort = 8080 }]
    environment  = [{ name = "A", value = "1" }, { name = "B", value = "2" }, { name = "C", value = "3" }]
  }])
}

resource "aws_ecs_service" "app" {
  count                 = var.services
  name                  = "app-${count.index}"
  cluster               = "arn:aws:ecs:us-east-1:123456789012:cluster/prod"
  task_definition       = aws_ecs_task_definition.app[count.index].arn
  desired_count         = 2
  launch_type           = "FARGATE"
  wait_for_steady_state = true
  tags                  = { team = "shop" }
  network_configuration { subnets = ["subnet-0a1b2c3d"] }
  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }
}
