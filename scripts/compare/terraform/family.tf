variable "definitions" { type = number }

resource "aws_ecs_task_definition" "job" {
  count                 = var.definitions
  family                = "jobs-${var.tag}"
  container_definitions = jsonencode([{ name = "job-${count.index}", image = "example/job:${var.tag}", memory = 128 }])
}
