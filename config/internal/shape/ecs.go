// Code generated from the ECS SDK by `go generate`. DO NOT EDIT.

package shape

// TaskDefinition is a RegisterTaskDefinition request.
var TaskDefinition = &Shape{Kind: Struct, Name: "TaskDefinition", Members: []Member{
	{Name: "containerDefinitions", Shape: ListOf(ecsContainerDefinition)},
	{Name: "cpu", Shape: Text},
	{Name: "enableFaultInjection", Shape: Truth},
	{Name: "ephemeralStorage", Shape: ecsEphemeralStorage},
	{Name: "executionRoleArn", Shape: Text},
	{Name: "family", Shape: Text},
	{Name: "inferenceAccelerators", Shape: ListOf(ecsInferenceAccelerator)},
	{Name: "ipcMode", Shape: ecsIpcMode},
	{Name: "memory", Shape: Text},
	{Name: "networkMode", Shape: ecsNetworkMode},
	{Name: "pidMode", Shape: ecsPidMode},
	{Name: "placementConstraints", Shape: ListOf(ecsTaskDefinitionPlacementConstraint)},
	{Name: "proxyConfiguration", Shape: ecsProxyConfiguration},
	{Name: "requiresCompatibilities", Shape: ListOf(ecsCompatibility)},
	{Name: "runtimePlatform", Shape: ecsRuntimePlatform},
	{Name: "tags", Shape: ListOf(ecsTag)},
	{Name: "taskRoleArn", Shape: Text},
	{Name: "trustedExecutionConfiguration", Shape: ecsTrustedExecutionConfiguration},
	{Name: "volumes", Shape: ListOf(ecsVolume)},
}, ReadOnly: []string{
	"compatibilities",
	"deleteRequestedAt",
	"deregisteredAt",
	"registeredAt",
	"registeredBy",
	"requiresAttributes",
	"revision",
	"status",
	"taskDefinitionArn",
}}

// Service is a CreateService request.
var Service = &Shape{Kind: Struct, Name: "Service", Members: []Member{
	{Name: "availabilityZoneRebalancing", Shape: ecsAvailabilityZoneRebalancing},
	{Name: "capacityProviderStrategy", Shape: ListOf(ecsCapacityProviderStrategyItem)},
	{Name: "clientToken", Shape: Text},
	{Name: "cluster", Shape: Text},
	{Name: "deploymentConfiguration", Shape: ecsDeploymentConfiguration},
	{Name: "deploymentController", Shape: ecsDeploymentController},
	{Name: "desiredCount", Shape: int32s},
	{Name: "enableECSManagedTags", Shape: Truth},
	{Name: "enableExecuteCommand", Shape: Truth},
	{Name: "gatewayConnectors", Shape: ListOf(ecsGatewayConnector)},
	{Name: "healthCheckGracePeriodSeconds", Shape: int32s},
	{Name: "launchType", Shape: ecsLaunchType},
	{Name: "loadBalancers", Shape: ListOf(ecsLoadBalancer)},
	{Name: "monitoring", Shape: ecsMonitoringConfiguration},
	{Name: "networkConfiguration", Shape: ecsNetworkConfiguration},
	{Name: "placementConstraints", Shape: ListOf(ecsPlacementConstraint)},
	{Name: "placementStrategy", Shape: ListOf(ecsPlacementStrategy)},
	{Name: "platformVersion", Shape: Text},
	{Name: "propagateTags", Shape: ecsPropagateTags},
	{Name: "role", Shape: Text},
	{Name: "schedulingStrategy", Shape: ecsSchedulingStrategy},
	{Name: "serviceConnectConfiguration", Shape: ecsServiceConnectConfiguration},
	{Name: "serviceName", Shape: Text},
	{Name: "serviceRegistries", Shape: ListOf(ecsServiceRegistry)},
	{Name: "tags", Shape: ListOf(ecsTag)},
	{Name: "taskDefinition", Shape: Text},
	{Name: "volumeConfigurations", Shape: ListOf(ecsServiceVolumeConfiguration)},
	{Name: "vpcLatticeConfigurations", Shape: ListOf(ecsVpcLatticeConfiguration)},
}, ReadOnly: []string{
	"clusterArn",
	"createdAt",
	"createdBy",
	"currentServiceDeployment",
	"currentServiceRevisions",
	"deployments",
	"events",
	"pendingCount",
	"platformFamily",
	"resourceManagementType",
	"roleArn",
	"runningCount",
	"serviceArn",
	"status",
	"taskSets",
}}

var ecsAccessType = &Shape{Kind: Enum, Name: "AccessType", Values: []string{"PUBLIC", "PRIVATE"}}

var ecsAdvancedConfiguration = &Shape{Kind: Struct, Name: "AdvancedConfiguration", Members: []Member{
	{Name: "alternateTargetGroupArn", Shape: Text},
	{Name: "productionListenerRule", Shape: Text},
	{Name: "roleArn", Shape: Text},
	{Name: "testListenerRule", Shape: Text},
}}

var ecsApplicationProtocol = &Shape{Kind: Enum, Name: "ApplicationProtocol", Values: []string{"http", "http2", "grpc"}}

var ecsAssignPublicIp = &Shape{Kind: Enum, Name: "AssignPublicIp", Values: []string{"ENABLED", "DISABLED"}}

var ecsAvailabilityZoneRebalancing = &Shape{Kind: Enum, Name: "AvailabilityZoneRebalancing", Values: []string{"ENABLED", "DISABLED"}}

var ecsAwsVpcConfiguration = &Shape{Kind: Struct, Name: "AwsVpcConfiguration", Members: []Member{
	{Name: "assignPublicIp", Shape: ecsAssignPublicIp},
	{Name: "securityGroups", Shape: ListOf(Text)},
	{Name: "subnets", Shape: ListOf(Text), Required: true},
}}

var ecsCPUArchitecture = &Shape{Kind: Enum, Name: "CPUArchitecture", Values: []string{"X86_64", "ARM64"}}

var ecsCanaryConfiguration = &Shape{Kind: Struct, Name: "CanaryConfiguration", Members: []Member{
	{Name: "canaryBakeTimeInMinutes", Shape: int32s},
	{Name: "canaryPercent", Shape: floats},
}}

var ecsCapacityProviderStrategyItem = &Shape{Kind: Struct, Name: "CapacityProviderStrategyItem", Members: []Member{
	{Name: "base", Shape: int32s},
	{Name: "capacityProvider", Shape: Text, Required: true},
	{Name: "weight", Shape: int32s},
}}

var ecsCompatibility = &Shape{Kind: Enum, Name: "Compatibility", Values: []string{"EC2", "FARGATE", "EXTERNAL", "MANAGED_INSTANCES"}}

var ecsContainerCondition = &Shape{Kind: Enum, Name: "ContainerCondition", Values: []string{"START", "COMPLETE", "SUCCESS", "HEALTHY"}}

var ecsContainerDefinition = &Shape{Kind: Struct, Name: "ContainerDefinition", Members: []Member{
	{Name: "command", Shape: ListOf(Text)},
	{Name: "cpu", Shape: int32s},
	{Name: "credentialSpecs", Shape: ListOf(Text)},
	{Name: "dependsOn", Shape: ListOf(ecsContainerDependency)},
	{Name: "disableNetworking", Shape: Truth},
	{Name: "dnsSearchDomains", Shape: ListOf(Text)},
	{Name: "dnsServers", Shape: ListOf(Text)},
	{Name: "dockerLabels", Shape: MapOf(Text)},
	{Name: "dockerSecurityOptions", Shape: ListOf(Text)},
	{Name: "entryPoint", Shape: ListOf(Text)},
	{Name: "environment", Shape: ListOf(ecsKeyValuePair)},
	{Name: "environmentFiles", Shape: ListOf(ecsEnvironmentFile)},
	{Name: "essential", Shape: Truth},
	{Name: "extraHosts", Shape: ListOf(ecsHostEntry)},
	{Name: "firelensConfiguration", Shape: ecsFirelensConfiguration},
	{Name: "healthCheck", Shape: ecsHealthCheck},
	{Name: "hostname", Shape: Text},
	{Name: "image", Shape: Text},
	{Name: "interactive", Shape: Truth},
	{Name: "links", Shape: ListOf(Text)},
	{Name: "linuxParameters", Shape: ecsLinuxParameters},
	{Name: "logConfiguration", Shape: ecsLogConfiguration},
	{Name: "memory", Shape: int32s},
	{Name: "memoryReservation", Shape: int32s},
	{Name: "mountPoints", Shape: ListOf(ecsMountPoint)},
	{Name: "name", Shape: Text},
	{Name: "portMappings", Shape: ListOf(ecsPortMapping)},
	{Name: "privileged", Shape: Truth},
	{Name: "pseudoTerminal", Shape: Truth},
	{Name: "readonlyRootFilesystem", Shape: Truth},
	{Name: "repositoryCredentials", Shape: ecsRepositoryCredentials},
	{Name: "resourceRequirements", Shape: ListOf(ecsResourceRequirement)},
	{Name: "restartPolicy", Shape: ecsContainerRestartPolicy},
	{Name: "secrets", Shape: ListOf(ecsSecret)},
	{Name: "startTimeout", Shape: int32s},
	{Name: "stopTimeout", Shape: int32s},
	{Name: "systemControls", Shape: ListOf(ecsSystemControl)},
	{Name: "ulimits", Shape: ListOf(ecsUlimit)},
	{Name: "user", Shape: Text},
	{Name: "versionConsistency", Shape: ecsVersionConsistency},
	{Name: "volumesFrom", Shape: ListOf(ecsVolumeFrom)},
	{Name: "workingDirectory", Shape: Text},
}}

var ecsContainerDependency = &Shape{Kind: Struct, Name: "ContainerDependency", Members: []Member{
	{Name: "condition", Shape: ecsContainerCondition, Required: true},
	{Name: "containerName", Shape: Text, Required: true},
}}

var ecsContainerRestartPolicy = &Shape{Kind: Struct, Name: "ContainerRestartPolicy", Members: []Member{
	{Name: "enabled", Shape: Truth, Required: true},
	{Name: "ignoredExitCodes", Shape: ListOf(int32s)},
	{Name: "restartAttemptPeriod", Shape: int32s},
}}

var ecsDeploymentAlarms = &Shape{Kind: Struct, Name: "DeploymentAlarms", Members: []Member{
	{Name: "alarmNames", Shape: ListOf(Text), Required: true},
	{Name: "enable", Shape: Truth},
	{Name: "rollback", Shape: Truth},
}}

var ecsDeploymentCircuitBreaker = &Shape{Kind: Struct, Name: "DeploymentCircuitBreaker", Members: []Member{
	{Name: "enable", Shape: Truth},
	{Name: "resetOnHealthyTask", Shape: Truth},
	{Name: "rollback", Shape: Truth},
	{Name: "thresholdConfiguration", Shape: ecsThresholdConfiguration},
}}

var ecsDeploymentConfiguration = &Shape{Kind: Struct, Name: "DeploymentConfiguration", Members: []Member{
	{Name: "alarms", Shape: ecsDeploymentAlarms},
	{Name: "bakeTimeInMinutes", Shape: int32s},
	{Name: "canaryConfiguration", Shape: ecsCanaryConfiguration},
	{Name: "deploymentCircuitBreaker", Shape: ecsDeploymentCircuitBreaker},
	{Name: "earlySuccessCriteria", Shape: ecsDeploymentEarlySuccessCriteria},
	{Name: "lifecycleHooks", Shape: ListOf(ecsDeploymentLifecycleHook)},
	{Name: "linearConfiguration", Shape: ecsLinearConfiguration},
	{Name: "maximumPercent", Shape: int32s},
	{Name: "minimumHealthyPercent", Shape: int32s},
	{Name: "strategy", Shape: ecsDeploymentStrategy},
}}

var ecsDeploymentController = &Shape{Kind: Struct, Name: "DeploymentController", Members: []Member{
	{Name: "type", Shape: ecsDeploymentControllerType, Required: true},
}}

var ecsDeploymentControllerType = &Shape{Kind: Enum, Name: "DeploymentControllerType", Values: []string{"ECS", "CODE_DEPLOY", "EXTERNAL"}}

var ecsDeploymentEarlySuccessCriteria = &Shape{Kind: Struct, Name: "DeploymentEarlySuccessCriteria", Members: []Member{
	{Name: "enable", Shape: Truth},
	{Name: "healthyPercent", Shape: int32s},
	{Name: "sourceServiceRevisionCleanup", Shape: ecsServiceRevisionCleanup},
}}

var ecsDeploymentLifecycleHook = &Shape{Kind: Struct, Name: "DeploymentLifecycleHook", Members: []Member{
	{Name: "hookDetails", Shape: Anything},
	{Name: "hookTargetArn", Shape: Text},
	{Name: "lifecycleStages", Shape: ListOf(ecsDeploymentLifecycleHookStage)},
	{Name: "roleArn", Shape: Text},
	{Name: "targetType", Shape: ecsDeploymentLifecycleHookTargetType},
	{Name: "timeoutConfiguration", Shape: ecsDeploymentLifecycleHookTimeoutConfiguration},
}}

var ecsDeploymentLifecycleHookAction = &Shape{Kind: Enum, Name: "DeploymentLifecycleHookAction", Values: []string{"ROLLBACK", "CONTINUE"}}

var ecsDeploymentLifecycleHookStage = &Shape{Kind: Enum, Name: "DeploymentLifecycleHookStage", Values: []string{"RECONCILE_SERVICE", "PRE_SCALE_UP", "POST_SCALE_UP", "TEST_TRAFFIC_SHIFT", "POST_TEST_TRAFFIC_SHIFT", "PRE_PRODUCTION_TRAFFIC_SHIFT", "PRODUCTION_TRAFFIC_SHIFT", "POST_PRODUCTION_TRAFFIC_SHIFT"}}

var ecsDeploymentLifecycleHookTargetType = &Shape{Kind: Enum, Name: "DeploymentLifecycleHookTargetType", Values: []string{"AWS_LAMBDA", "PAUSE"}}

var ecsDeploymentLifecycleHookTimeoutConfiguration = &Shape{Kind: Struct, Name: "DeploymentLifecycleHookTimeoutConfiguration", Members: []Member{
	{Name: "action", Shape: ecsDeploymentLifecycleHookAction},
	{Name: "timeoutInMinutes", Shape: int32s},
}}

var ecsDeploymentStrategy = &Shape{Kind: Enum, Name: "DeploymentStrategy", Values: []string{"ROLLING", "BLUE_GREEN", "LINEAR", "CANARY"}}

var ecsDevice = &Shape{Kind: Struct, Name: "Device", Members: []Member{
	{Name: "containerPath", Shape: Text},
	{Name: "hostPath", Shape: Text, Required: true},
	{Name: "permissions", Shape: ListOf(ecsDeviceCgroupPermission)},
}}

var ecsDeviceCgroupPermission = &Shape{Kind: Enum, Name: "DeviceCgroupPermission", Values: []string{"read", "write", "mknod"}}

var ecsDockerVolumeConfiguration = &Shape{Kind: Struct, Name: "DockerVolumeConfiguration", Members: []Member{
	{Name: "autoprovision", Shape: Truth},
	{Name: "driver", Shape: Text},
	{Name: "driverOpts", Shape: MapOf(Text)},
	{Name: "labels", Shape: MapOf(Text)},
	{Name: "scope", Shape: ecsScope},
}}

var ecsEBSResourceType = &Shape{Kind: Enum, Name: "EBSResourceType", Values: []string{"volume"}}

var ecsEBSTagSpecification = &Shape{Kind: Struct, Name: "EBSTagSpecification", Members: []Member{
	{Name: "propagateTags", Shape: ecsPropagateTags},
	{Name: "resourceType", Shape: ecsEBSResourceType, Required: true},
	{Name: "tags", Shape: ListOf(ecsTag)},
}}

var ecsEFSAuthorizationConfig = &Shape{Kind: Struct, Name: "EFSAuthorizationConfig", Members: []Member{
	{Name: "accessPointId", Shape: Text},
	{Name: "iam", Shape: ecsEFSAuthorizationConfigIAM},
}}

var ecsEFSAuthorizationConfigIAM = &Shape{Kind: Enum, Name: "EFSAuthorizationConfigIAM", Values: []string{"ENABLED", "DISABLED"}}

var ecsEFSTransitEncryption = &Shape{Kind: Enum, Name: "EFSTransitEncryption", Values: []string{"ENABLED", "DISABLED"}}

var ecsEFSVolumeConfiguration = &Shape{Kind: Struct, Name: "EFSVolumeConfiguration", Members: []Member{
	{Name: "authorizationConfig", Shape: ecsEFSAuthorizationConfig},
	{Name: "fileSystemId", Shape: Text, Required: true},
	{Name: "rootDirectory", Shape: Text},
	{Name: "transitEncryption", Shape: ecsEFSTransitEncryption},
	{Name: "transitEncryptionPort", Shape: int32s},
}}

var ecsEnvironmentFile = &Shape{Kind: Struct, Name: "EnvironmentFile", Members: []Member{
	{Name: "type", Shape: ecsEnvironmentFileType, Required: true},
	{Name: "value", Shape: Text, Required: true},
}}

var ecsEnvironmentFileType = &Shape{Kind: Enum, Name: "EnvironmentFileType", Values: []string{"s3"}}

var ecsEphemeralStorage = &Shape{Kind: Struct, Name: "EphemeralStorage", Members: []Member{
	{Name: "sizeInGiB", Shape: int32s},
}}

var ecsFSxWindowsFileServerAuthorizationConfig = &Shape{Kind: Struct, Name: "FSxWindowsFileServerAuthorizationConfig", Members: []Member{
	{Name: "credentialsParameter", Shape: Text, Required: true},
	{Name: "domain", Shape: Text, Required: true},
}}

var ecsFSxWindowsFileServerVolumeConfiguration = &Shape{Kind: Struct, Name: "FSxWindowsFileServerVolumeConfiguration", Members: []Member{
	{Name: "authorizationConfig", Shape: ecsFSxWindowsFileServerAuthorizationConfig, Required: true},
	{Name: "fileSystemId", Shape: Text, Required: true},
	{Name: "rootDirectory", Shape: Text, Required: true},
}}

var ecsFirelensConfiguration = &Shape{Kind: Struct, Name: "FirelensConfiguration", Members: []Member{
	{Name: "options", Shape: MapOf(Text)},
	{Name: "type", Shape: ecsFirelensConfigurationType, Required: true},
}}

var ecsFirelensConfigurationType = &Shape{Kind: Enum, Name: "FirelensConfigurationType", Values: []string{"fluentd", "fluentbit"}}

var ecsGatewayConnector = &Shape{Kind: Struct, Name: "GatewayConnector", Members: []Member{
	{Name: "deregistrationDelay", Shape: ecsGatewayConnectorDeregistrationDelay},
	{Name: "filters", Shape: ecsGatewayConnectorFilters},
	{Name: "healthCheck", Shape: ecsGatewayConnectorHealthCheck},
	{Name: "portName", Shape: Text, Required: true},
}}

var ecsGatewayConnectorDeregistrationDelay = &Shape{Kind: Struct, Name: "GatewayConnectorDeregistrationDelay", Members: []Member{
	{Name: "timeoutSeconds", Shape: int32s},
}}

var ecsGatewayConnectorFilters = &Shape{Kind: Struct, Name: "GatewayConnectorFilters", Members: []Member{
	{Name: "accessTypes", Shape: ListOf(ecsAccessType)},
}}

var ecsGatewayConnectorHealthCheck = &Shape{Kind: Struct, Name: "GatewayConnectorHealthCheck", Members: []Member{
	{Name: "healthCheckIntervalSeconds", Shape: int32s},
	{Name: "healthCheckPath", Shape: Text},
	{Name: "healthCheckPort", Shape: int32s},
	{Name: "healthCheckProtocol", Shape: ecsGatewayConnectorHealthCheckProtocol},
	{Name: "healthCheckTimeoutSeconds", Shape: int32s},
	{Name: "healthyThresholdCount", Shape: int32s},
	{Name: "matcher", Shape: ecsGatewayConnectorHealthCheckMatcher},
	{Name: "unhealthyThresholdCount", Shape: int32s},
}}

var ecsGatewayConnectorHealthCheckMatcher = &Shape{Kind: Struct, Name: "GatewayConnectorHealthCheckMatcher", Members: []Member{
	{Name: "grpcCode", Shape: Text},
	{Name: "httpCode", Shape: Text},
}}

var ecsGatewayConnectorHealthCheckProtocol = &Shape{Kind: Enum, Name: "GatewayConnectorHealthCheckProtocol", Values: []string{"HTTP", "HTTPS"}}

var ecsHealthCheck = &Shape{Kind: Struct, Name: "HealthCheck", Members: []Member{
	{Name: "command", Shape: ListOf(Text), Required: true},
	{Name: "interval", Shape: int32s},
	{Name: "retries", Shape: int32s},
	{Name: "startPeriod", Shape: int32s},
	{Name: "timeout", Shape: int32s},
}}

var ecsHostEntry = &Shape{Kind: Struct, Name: "HostEntry", Members: []Member{
	{Name: "hostname", Shape: Text, Required: true},
	{Name: "ipAddress", Shape: Text, Required: true},
}}

var ecsHostVolumeProperties = &Shape{Kind: Struct, Name: "HostVolumeProperties", Members: []Member{
	{Name: "sourcePath", Shape: Text},
}}

var ecsInferenceAccelerator = &Shape{Kind: Struct, Name: "InferenceAccelerator", Members: []Member{
	{Name: "deviceName", Shape: Text, Required: true},
	{Name: "deviceType", Shape: Text, Required: true},
}}

var ecsIpcMode = &Shape{Kind: Enum, Name: "IpcMode", Values: []string{"host", "task", "none"}}

var ecsIsolationMode = &Shape{Kind: Enum, Name: "IsolationMode", Values: []string{"SHARED", "ISOLATED_SANDBOX", "CONFIDENTIAL_SANDBOX"}}

var ecsKernelCapabilities = &Shape{Kind: Struct, Name: "KernelCapabilities", Members: []Member{
	{Name: "add", Shape: ListOf(Text)},
	{Name: "drop", Shape: ListOf(Text)},
}}

var ecsKeyValuePair = &Shape{Kind: Struct, Name: "KeyValuePair", Members: []Member{
	{Name: "name", Shape: Text},
	{Name: "value", Shape: Text},
}}

var ecsLaunchType = &Shape{Kind: Enum, Name: "LaunchType", Values: []string{"EC2", "FARGATE", "EXTERNAL", "MANAGED_INSTANCES"}}

var ecsLinearConfiguration = &Shape{Kind: Struct, Name: "LinearConfiguration", Members: []Member{
	{Name: "stepBakeTimeInMinutes", Shape: int32s},
	{Name: "stepPercent", Shape: floats},
}}

var ecsLinuxParameters = &Shape{Kind: Struct, Name: "LinuxParameters", Members: []Member{
	{Name: "capabilities", Shape: ecsKernelCapabilities},
	{Name: "devices", Shape: ListOf(ecsDevice)},
	{Name: "initProcessEnabled", Shape: Truth},
	{Name: "maxSwap", Shape: int32s},
	{Name: "sharedMemorySize", Shape: int32s},
	{Name: "swappiness", Shape: int32s},
	{Name: "tmpfs", Shape: ListOf(ecsTmpfs)},
}}

var ecsLoadBalancer = &Shape{Kind: Struct, Name: "LoadBalancer", Members: []Member{
	{Name: "advancedConfiguration", Shape: ecsAdvancedConfiguration},
	{Name: "containerName", Shape: Text},
	{Name: "containerPort", Shape: int32s},
	{Name: "loadBalancerName", Shape: Text},
	{Name: "targetGroupArn", Shape: Text},
}}

var ecsLogConfiguration = &Shape{Kind: Struct, Name: "LogConfiguration", Members: []Member{
	{Name: "logDriver", Shape: ecsLogDriver, Required: true},
	{Name: "options", Shape: MapOf(Text)},
	{Name: "secretOptions", Shape: ListOf(ecsSecret)},
}}

var ecsLogDriver = &Shape{Kind: Enum, Name: "LogDriver", Values: []string{"json-file", "syslog", "journald", "gelf", "fluentd", "awslogs", "splunk", "awsfirelens"}}

var ecsMetricConfiguration = &Shape{Kind: Struct, Name: "MetricConfiguration", Members: []Member{
	{Name: "metricNames", Shape: ListOf(Text), Required: true},
	{Name: "resolutionSeconds", Shape: int32s, Required: true},
}}

var ecsMonitoringConfiguration = &Shape{Kind: Struct, Name: "MonitoringConfiguration", Members: []Member{
	{Name: "metricConfigurations", Shape: ListOf(ecsMetricConfiguration)},
}}

var ecsMountPoint = &Shape{Kind: Struct, Name: "MountPoint", Members: []Member{
	{Name: "containerPath", Shape: Text},
	{Name: "readOnly", Shape: Truth},
	{Name: "sourceVolume", Shape: Text},
}}

var ecsNetworkConfiguration = &Shape{Kind: Struct, Name: "NetworkConfiguration", Members: []Member{
	{Name: "awsvpcConfiguration", Shape: ecsAwsVpcConfiguration},
}}

var ecsNetworkMode = &Shape{Kind: Enum, Name: "NetworkMode", Values: []string{"bridge", "host", "awsvpc", "none"}}

var ecsNvidiaMpsAllocation = &Shape{Kind: Struct, Name: "NvidiaMpsAllocation", Members: []Member{
	{Name: "maxComputePercent", Shape: int32s},
	{Name: "memory", Shape: int32s, Required: true},
}}

var ecsOSFamily = &Shape{Kind: Enum, Name: "OSFamily", Values: []string{"WINDOWS_SERVER_2019_FULL", "WINDOWS_SERVER_2019_CORE", "WINDOWS_SERVER_2016_FULL", "WINDOWS_SERVER_2004_CORE", "WINDOWS_SERVER_2022_CORE", "WINDOWS_SERVER_2022_FULL", "WINDOWS_SERVER_2025_CORE", "WINDOWS_SERVER_2025_FULL", "WINDOWS_SERVER_20H2_CORE", "LINUX"}}

var ecsPidMode = &Shape{Kind: Enum, Name: "PidMode", Values: []string{"host", "task"}}

var ecsPlacementConstraint = &Shape{Kind: Struct, Name: "PlacementConstraint", Members: []Member{
	{Name: "expression", Shape: Text},
	{Name: "type", Shape: ecsPlacementConstraintType},
}}

var ecsPlacementConstraintType = &Shape{Kind: Enum, Name: "PlacementConstraintType", Values: []string{"distinctInstance", "memberOf"}}

var ecsPlacementStrategy = &Shape{Kind: Struct, Name: "PlacementStrategy", Members: []Member{
	{Name: "field", Shape: Text},
	{Name: "type", Shape: ecsPlacementStrategyType},
}}

var ecsPlacementStrategyType = &Shape{Kind: Enum, Name: "PlacementStrategyType", Values: []string{"random", "spread", "binpack"}}

var ecsPortMapping = &Shape{Kind: Struct, Name: "PortMapping", Members: []Member{
	{Name: "appProtocol", Shape: ecsApplicationProtocol},
	{Name: "containerPort", Shape: int32s},
	{Name: "containerPortRange", Shape: Text},
	{Name: "hostPort", Shape: int32s},
	{Name: "name", Shape: Text},
	{Name: "protocol", Shape: ecsTransportProtocol},
}}

var ecsPropagateTags = &Shape{Kind: Enum, Name: "PropagateTags", Values: []string{"TASK_DEFINITION", "SERVICE", "NONE"}}

var ecsProxyConfiguration = &Shape{Kind: Struct, Name: "ProxyConfiguration", Members: []Member{
	{Name: "containerName", Shape: Text, Required: true},
	{Name: "properties", Shape: ListOf(ecsKeyValuePair)},
	{Name: "type", Shape: ecsProxyConfigurationType},
}}

var ecsProxyConfigurationType = &Shape{Kind: Enum, Name: "ProxyConfigurationType", Values: []string{"APPMESH"}}

var ecsRepositoryCredentials = &Shape{Kind: Struct, Name: "RepositoryCredentials", Members: []Member{
	{Name: "credentialsParameter", Shape: Text, Required: true},
}}

var ecsResourceRequirement = &Shape{Kind: Struct, Name: "ResourceRequirement", Members: []Member{
	{Name: "sharingStrategy", Shape: ecsSharingStrategy},
	{Name: "type", Shape: ecsResourceType, Required: true},
	{Name: "value", Shape: Text},
}}

var ecsResourceType = &Shape{Kind: Enum, Name: "ResourceType", Values: []string{"GPU", "InferenceAccelerator", "NeuronDevice"}}

var ecsRuntimePlatform = &Shape{Kind: Struct, Name: "RuntimePlatform", Members: []Member{
	{Name: "cpuArchitecture", Shape: ecsCPUArchitecture},
	{Name: "operatingSystemFamily", Shape: ecsOSFamily},
}}

var ecsS3FilesVolumeConfiguration = &Shape{Kind: Struct, Name: "S3FilesVolumeConfiguration", Members: []Member{
	{Name: "accessPointArn", Shape: Text},
	{Name: "fileSystemArn", Shape: Text, Required: true},
	{Name: "rootDirectory", Shape: Text},
	{Name: "transitEncryptionPort", Shape: int32s},
}}

var ecsSchedulingStrategy = &Shape{Kind: Enum, Name: "SchedulingStrategy", Values: []string{"REPLICA", "DAEMON"}}

var ecsScope = &Shape{Kind: Enum, Name: "Scope", Values: []string{"task", "shared"}}

var ecsSecret = &Shape{Kind: Struct, Name: "Secret", Members: []Member{
	{Name: "name", Shape: Text, Required: true},
	{Name: "valueFrom", Shape: Text, Required: true},
}}

var ecsServiceConnectAccessLogConfiguration = &Shape{Kind: Struct, Name: "ServiceConnectAccessLogConfiguration", Members: []Member{
	{Name: "format", Shape: ecsServiceConnectAccessLoggingFormat, Required: true},
	{Name: "includeQueryParameters", Shape: ecsServiceConnectIncludeQueryParameters},
}}

var ecsServiceConnectAccessLoggingFormat = &Shape{Kind: Enum, Name: "ServiceConnectAccessLoggingFormat", Values: []string{"TEXT", "JSON"}}

var ecsServiceConnectClientAlias = &Shape{Kind: Struct, Name: "ServiceConnectClientAlias", Members: []Member{
	{Name: "dnsName", Shape: Text},
	{Name: "port", Shape: int32s, Required: true},
	{Name: "testTrafficRules", Shape: ecsServiceConnectTestTrafficRules},
}}

var ecsServiceConnectConfiguration = &Shape{Kind: Struct, Name: "ServiceConnectConfiguration", Members: []Member{
	{Name: "accessLogConfiguration", Shape: ecsServiceConnectAccessLogConfiguration},
	{Name: "containerConfigurations", Shape: ListOf(ecsServiceConnectContainerConfiguration)},
	{Name: "enabled", Shape: Truth},
	{Name: "logConfiguration", Shape: ecsLogConfiguration},
	{Name: "namespace", Shape: Text},
	{Name: "services", Shape: ListOf(ecsServiceConnectService)},
}}

var ecsServiceConnectContainerConfiguration = &Shape{Kind: Struct, Name: "ServiceConnectContainerConfiguration", Members: []Member{
	{Name: "logLevel", Shape: Text, Required: true},
}}

var ecsServiceConnectIncludeQueryParameters = &Shape{Kind: Enum, Name: "ServiceConnectIncludeQueryParameters", Values: []string{"DISABLED", "ENABLED"}}

var ecsServiceConnectService = &Shape{Kind: Struct, Name: "ServiceConnectService", Members: []Member{
	{Name: "clientAliases", Shape: ListOf(ecsServiceConnectClientAlias)},
	{Name: "discoveryName", Shape: Text},
	{Name: "ingressPortOverride", Shape: int32s},
	{Name: "portName", Shape: Text, Required: true},
	{Name: "timeout", Shape: ecsTimeoutConfiguration},
	{Name: "tls", Shape: ecsServiceConnectTlsConfiguration},
}}

var ecsServiceConnectTestTrafficHeaderMatchRules = &Shape{Kind: Struct, Name: "ServiceConnectTestTrafficHeaderMatchRules", Members: []Member{
	{Name: "exact", Shape: Text, Required: true},
}}

var ecsServiceConnectTestTrafficHeaderRules = &Shape{Kind: Struct, Name: "ServiceConnectTestTrafficHeaderRules", Members: []Member{
	{Name: "name", Shape: Text, Required: true},
	{Name: "value", Shape: ecsServiceConnectTestTrafficHeaderMatchRules},
}}

var ecsServiceConnectTestTrafficRules = &Shape{Kind: Struct, Name: "ServiceConnectTestTrafficRules", Members: []Member{
	{Name: "header", Shape: ecsServiceConnectTestTrafficHeaderRules, Required: true},
}}

var ecsServiceConnectTlsCertificateAuthority = &Shape{Kind: Struct, Name: "ServiceConnectTlsCertificateAuthority", Members: []Member{
	{Name: "awsPcaAuthorityArn", Shape: Text},
}}

var ecsServiceConnectTlsConfiguration = &Shape{Kind: Struct, Name: "ServiceConnectTlsConfiguration", Members: []Member{
	{Name: "issuerCertificateAuthority", Shape: ecsServiceConnectTlsCertificateAuthority, Required: true},
	{Name: "kmsKey", Shape: Text},
	{Name: "roleArn", Shape: Text},
}}

var ecsServiceManagedEBSVolumeConfiguration = &Shape{Kind: Struct, Name: "ServiceManagedEBSVolumeConfiguration", Members: []Member{
	{Name: "encrypted", Shape: Truth},
	{Name: "filesystemType", Shape: ecsTaskFilesystemType},
	{Name: "iops", Shape: int32s},
	{Name: "kmsKeyId", Shape: Text},
	{Name: "roleArn", Shape: Text, Required: true},
	{Name: "sizeInGiB", Shape: int32s},
	{Name: "snapshotId", Shape: Text},
	{Name: "tagSpecifications", Shape: ListOf(ecsEBSTagSpecification)},
	{Name: "throughput", Shape: int32s},
	{Name: "volumeInitializationRate", Shape: int32s},
	{Name: "volumeType", Shape: Text},
}}

var ecsServiceRegistry = &Shape{Kind: Struct, Name: "ServiceRegistry", Members: []Member{
	{Name: "containerName", Shape: Text},
	{Name: "containerPort", Shape: int32s},
	{Name: "port", Shape: int32s},
	{Name: "registryArn", Shape: Text},
}}

var ecsServiceRevisionCleanup = &Shape{Kind: Enum, Name: "ServiceRevisionCleanup", Values: []string{"BLOCKING", "DEFERRED"}}

var ecsServiceVolumeConfiguration = &Shape{Kind: Struct, Name: "ServiceVolumeConfiguration", Members: []Member{
	{Name: "managedEBSVolume", Shape: ecsServiceManagedEBSVolumeConfiguration},
	{Name: "name", Shape: Text, Required: true},
}}

var ecsSharingStrategy = &Shape{Kind: Struct, Name: "SharingStrategy", Members: []Member{
	{Name: "nvidiaMps", Shape: ecsNvidiaMpsAllocation, Required: true},
}}

var ecsSystemControl = &Shape{Kind: Struct, Name: "SystemControl", Members: []Member{
	{Name: "namespace", Shape: Text},
	{Name: "value", Shape: Text},
}}

var ecsTag = &Shape{Kind: Struct, Name: "Tag", Members: []Member{
	{Name: "key", Shape: Text},
	{Name: "value", Shape: Text},
}}

var ecsTaskDefinitionPlacementConstraint = &Shape{Kind: Struct, Name: "TaskDefinitionPlacementConstraint", Members: []Member{
	{Name: "expression", Shape: Text},
	{Name: "type", Shape: ecsTaskDefinitionPlacementConstraintType},
}}

var ecsTaskDefinitionPlacementConstraintType = &Shape{Kind: Enum, Name: "TaskDefinitionPlacementConstraintType", Values: []string{"memberOf"}}

var ecsTaskFilesystemType = &Shape{Kind: Enum, Name: "TaskFilesystemType", Values: []string{"ext3", "ext4", "xfs", "ntfs"}}

var ecsThresholdConfiguration = &Shape{Kind: Struct, Name: "ThresholdConfiguration", Members: []Member{
	{Name: "type", Shape: ecsThresholdType, Required: true},
	{Name: "value", Shape: int32s},
}}

var ecsThresholdType = &Shape{Kind: Enum, Name: "ThresholdType", Values: []string{"COUNT", "BOUNDED_PERCENT", "UNBOUNDED_PERCENT"}}

var ecsTimeoutConfiguration = &Shape{Kind: Struct, Name: "TimeoutConfiguration", Members: []Member{
	{Name: "idleTimeoutSeconds", Shape: int32s},
	{Name: "perRequestTimeoutSeconds", Shape: int32s},
}}

var ecsTmpfs = &Shape{Kind: Struct, Name: "Tmpfs", Members: []Member{
	{Name: "containerPath", Shape: Text, Required: true},
	{Name: "mountOptions", Shape: ListOf(Text)},
	{Name: "size", Shape: int32s},
}}

var ecsTransportProtocol = &Shape{Kind: Enum, Name: "TransportProtocol", Values: []string{"tcp", "udp"}}

var ecsTrustedExecutionConfiguration = &Shape{Kind: Struct, Name: "TrustedExecutionConfiguration", Members: []Member{
	{Name: "attestationPolicy", Shape: Text},
	{Name: "isolationMode", Shape: ecsIsolationMode, Required: true},
}}

var ecsUlimit = &Shape{Kind: Struct, Name: "Ulimit", Members: []Member{
	{Name: "hardLimit", Shape: int32s},
	{Name: "name", Shape: ecsUlimitName, Required: true},
	{Name: "softLimit", Shape: int32s},
}}

var ecsUlimitName = &Shape{Kind: Enum, Name: "UlimitName", Values: []string{"core", "cpu", "data", "fsize", "locks", "memlock", "msgqueue", "nice", "nofile", "nproc", "rss", "rtprio", "rttime", "sigpending", "stack"}}

var ecsVersionConsistency = &Shape{Kind: Enum, Name: "VersionConsistency", Values: []string{"enabled", "disabled"}}

var ecsVolume = &Shape{Kind: Struct, Name: "Volume", Members: []Member{
	{Name: "configuredAtLaunch", Shape: Truth},
	{Name: "dockerVolumeConfiguration", Shape: ecsDockerVolumeConfiguration},
	{Name: "efsVolumeConfiguration", Shape: ecsEFSVolumeConfiguration},
	{Name: "fsxWindowsFileServerVolumeConfiguration", Shape: ecsFSxWindowsFileServerVolumeConfiguration},
	{Name: "host", Shape: ecsHostVolumeProperties},
	{Name: "name", Shape: Text},
	{Name: "s3filesVolumeConfiguration", Shape: ecsS3FilesVolumeConfiguration},
}}

var ecsVolumeFrom = &Shape{Kind: Struct, Name: "VolumeFrom", Members: []Member{
	{Name: "readOnly", Shape: Truth},
	{Name: "sourceContainer", Shape: Text},
}}

var ecsVpcLatticeAdvancedConfiguration = &Shape{Kind: Struct, Name: "VpcLatticeAdvancedConfiguration", Members: []Member{
	{Name: "alternateTargetGroupArn", Shape: Text},
	{Name: "productionListenerRule", Shape: Text},
	{Name: "testListenerRule", Shape: Text},
}}

var ecsVpcLatticeConfiguration = &Shape{Kind: Struct, Name: "VpcLatticeConfiguration", Members: []Member{
	{Name: "advancedConfiguration", Shape: ecsVpcLatticeAdvancedConfiguration},
	{Name: "portName", Shape: Text, Required: true},
	{Name: "roleArn", Shape: Text, Required: true},
	{Name: "targetGroupArn", Shape: Text, Required: true},
}}
