package demo

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/stamp"
)

// Home is the account that the home screen explores. Its faults wait for the operator's first release.
var Home = Scenario{
	Name: "home", Summary: "the home screen, on an account with a crash loop and a colleague's rollouts", seed: seedHome,
	faults: []func(*sandbox.Sandbox){concurrentRegistration("shop"), concurrentGroupUpdate("edge")},
}

// HomeCluster is in each of HomeRegions.
const HomeCluster = awssim.DefaultCluster

// HomeRegions are those in which Home has services.
var HomeRegions = []string{awssim.DefaultRegion, "eu-west-1"}

const (
	registry = awssim.DefaultAccount + ".dkr.ecr." + awssim.DefaultRegion + ".amazonaws.com/"
	day      = 24 * time.Hour
)

// tags are those of every repository, oldest first. Each service runs the one in runningTag.
var tags = []string{"v32", "v33", "v34", "v35", "v36", "v37", "v38", "v39", "v40", "v41", "v42-rc1", "v42"}

const runningTag = "v41"

// crashingTags crash in every repository.
var crashingTags = []string{"v39", "v42-rc1"}

// A homeService is one of the main cluster, and how long ago it got the tag that it runs.
type homeService struct {
	awssim.Service
	deployed    time.Duration
	by, message string
}

func homeServices() []homeService {
	shop := map[string]string{"DATABASE_URL": "postgres://db.shop.example/shop", "LOG_LEVEL": "info"}
	service := func(name string, desired int) awssim.Service {
		return awssim.Service{Name: name, Desired: desired, Exec: true}
	}
	inShop := func(s awssim.Service) awssim.Service {
		s.Family, s.Environment = "shop", shop
		return s
	}
	balanced := func(s awssim.Service, bounds awssim.Capacity) awssim.Service {
		s.LoadBalancer, s.Autoscaling = true, bounds
		return s
	}
	checkout := balanced(service("checkout", 3), awssim.Capacity{})
	checkout.Definition = checkoutDefinition
	search := balanced(service("search", 4), awssim.Capacity{})
	search.Timing.Rollout = 25 * time.Second
	geo := service("geo", 4)
	geo.CrashedAgo = 5 * time.Minute
	return []homeService{
		{balanced(inShop(service("api", 6)), awssim.Capacity{Min: 4, Max: 20}), 2 * day, "ci", "Page the order history"},
		{balanced(inShop(service("web", 4)), awssim.Capacity{Min: 2, Max: 12}), 2*day - time.Hour, "ci", "New basket page"},
		{inShop(service("worker", 3)), 2*day - time.Hour, "ci", "Retry failed exports"},
		{inShop(service("mailer", 2)), 5 * day, "ci", "Plain-text receipts"},
		{service("billing", 2), 6 * day, "release", "VAT rates for next year"},
		{checkout, 26 * time.Hour, "ci", "Remember the delivery address"},
		{balanced(service("auth", 3), awssim.Capacity{Min: 3, Max: 9}), 9 * day, "ops", "Rotate the signing keys"},
		{balanced(service("cart", 2), awssim.Capacity{}), 5 * time.Hour, "ci", "Merge baskets at sign-in"},
		{balanced(service("catalog", 4), awssim.Capacity{Min: 2, Max: 8}), 3 * day, "ci", "Cache the category tree"},
		{geo, 6 * time.Minute, "ci", "Move the cache to the new Redis"},
		{service("ledger", 2), 12 * day, "release", "Close the books faster"},
		{awssim.Service{Name: "reports", ScaledToZero: true}, 20 * day, "ops", "Run only at month end"},
		{search, 3 * time.Hour, "search-ci", "Rank by stock"},
		{service("thumbnails", 1), 4 * day, "ci", "Serve AVIF"},
	}
}

const checkoutDefinition = `{
	"family": "checkout", "cpu": "512", "memory": "1024", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"],
	"executionRoleArn": "ecsTaskExecutionRole", "taskRoleArn": "checkout-task",
	"containerDefinitions": [
		{"name": "checkout", "image": "checkout", "portMappings": [{"containerPort": 8080}], "logConfiguration": ` + checkoutLogs + `},
		{"name": "otel", "image": "` + registry + `otel:v40", "essential": false, "logConfiguration": ` + checkoutLogs + `}
	]}`

const checkoutLogs = `{"logDriver": "awslogs",
	"options": {"awslogs-group": "/ecs/checkout", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "ecs"}}`

func seedHome(clouds *sandbox.Sandbox) {
	aws, services := clouds.AWS, homeServices()
	repositories := []string{"otel"}
	for _, s := range services {
		repositories = append(repositories, s.Name)
	}
	decideFates(aws, repositories)
	pushTags(aws, "otel", 10*day)
	for _, s := range services {
		pushTags(aws, s.Name, s.deployed)
		s.Releases = releases(s)
		aws.AddService(s.Service)
	}
	aws.Tag("service/"+HomeCluster+"/ledger",
		stamp.Lock{By: "arn:aws:sts::" + awssim.DefaultAccount + ":assumed-role/ops/ops", Reason: "year-end close"}.Tags())

	for _, s := range services[:3] {
		s.Desired, s.Autoscaling, s.Releases = 2, awssim.Capacity{}, releases(s)
		aws.In("", HomeRegions[1]).AddService(s.Service)
		s.Desired, s.Cluster, s.Family = 1, "staging", "staging-"+s.Name
		aws.AddService(s.Service)
	}
	aws.Before("", (&colleague{aws: aws, next: time.Now()}).act)
}

func image(repository, tag string) string { return registry + repository + ":" + tag }

// pushTags dates a repository's tags around the running one, which was pushed just before it was deployed.
func pushTags(aws *awssim.Cloud, repository string, deployed time.Duration) {
	running := slices.Index(tags, runningTag)
	for i, tag := range tags {
		ago := deployed + time.Duration(running-i)*3*day + 4*time.Minute
		if later := i - running; later > 0 {
			ago = min(deployed, time.Hour) / time.Duration(2*later)
		}
		aws.PushImageAt(image(repository, tag), time.Now().Add(-ago))
	}
}

// releases are a service's past. The one of v39 was rolled back.
func releases(s homeService) []awssim.Release {
	release := func(tag, by, message string, ago time.Duration) awssim.Release {
		return awssim.Release{Image: image(s.Name, tag), By: by, Tags: map[string]string{stamp.Message: message}, Ago: ago}
	}
	return []awssim.Release{
		release("v37", "ci", "Update the dependencies", s.deployed+12*day),
		release("v38", "ops", "Patch the base image", s.deployed+9*day),
		release("v39", "ci", "Read the settings from one file", s.deployed+6*day),
		release("v40", "ci", "Ship the settings file too", s.deployed+3*day),
		release(runningTag, s.by, s.message, s.deployed),
	}
}

// decideFates says what each image does. The latest rule that applies wins.
func decideFates(aws *awssim.Cloud, repositories []string) {
	aws.DecideFate(func(launch awssim.Launch) (awssim.Fate, bool) {
		for _, c := range launch.Containers {
			repository, tag, _ := strings.Cut(strings.TrimPrefix(c.Image, registry), ":")
			tag, _, _ = strings.Cut(tag, "@")
			pushed := slices.Contains(tags, tag) || repository == colleagueService && slices.Contains(colleagueTags, tag)
			switch {
			case !strings.HasPrefix(c.Image, registry):
				return awssim.Fate{}, false // the words in its tag decide
			case !pushed || !slices.Contains(repositories, repository):
				return awssim.Fate{Kind: awssim.MissingImage, Container: c.Name}, true
			case slices.Contains(crashingTags, tag) && c.Essential:
				return awssim.Fate{Kind: awssim.Crash, Logs: []string{"starting " + repository + " " + tag, "FATAL: open /etc/shop/settings.yaml: no such file"}}, true
			}
		}
		if launch.Service == "" {
			return awssim.Fate{Kind: awssim.Good, Logs: []string{"connected to db.shop.example", "working", "done"}}, true
		}
		return awssim.Fate{Kind: awssim.Good, Logs: []string{"starting " + launch.Service, "listening on :8080"}}, true
	})
	aws.SetFate(image("geo", runningTag), awssim.Fate{
		Kind: awssim.DiesLater, After: 80 * time.Second,
		Logs: []string{"starting geo", "listening on :8080", "WARN: redis-2.shop.example:6379: i/o timeout", "FATAL: cannot reach redis"},
	})
	needsPayments := awssim.CrashWithout(image("web", "v42"), "PAYMENTS_URL", "starting the storefront on :8080", "FATAL: PAYMENTS_URL is not set")
	aws.DecideFate(func(launch awssim.Launch) (awssim.Fate, bool) {
		if launch.Containers[0].Image != image("web", "v42") {
			return awssim.Fate{}, false
		}
		return needsPayments(launch)
	})
}

const colleagueService = "search"

// colleagueTags are deployed in turn, and then again, so that the account does not grow.
var colleagueTags = func() (tags []string) {
	for build := range 30 {
		tags = append(tags, fmt.Sprintf("v41.%d", build+1))
	}
	return tags
}()

// A colleague rolls a service out about once a minute, for as long as anybody makes calls.
type colleague struct {
	aws *awssim.Cloud

	mu        sync.Mutex
	next      time.Time
	turn      int
	revisions []string
}

func (c *colleague) act(awssim.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.next) {
		return
	}
	c.next = time.Now().Add(70 * time.Second)
	service := c.aws.Service(HomeCluster, colleagueService)
	locked := stamp.LockIn(c.aws.Tags("service/"+HomeCluster+"/"+colleagueService), time.Now()) != nil
	if service.Status != "ACTIVE" || !service.Steady || locked {
		return
	}
	if c.turn == len(c.revisions) {
		built := image(colleagueService, colleagueTags[c.turn])
		c.aws.PushImage(built)
		c.revisions = append(c.revisions, c.aws.RegisterRelease(service.Revision, awssim.Release{
			Image: built, By: "search-ci", Tags: map[string]string{stamp.Message: "Tune the ranking"},
		}))
	}
	// A client of `slipway sandbox` may have deregistered it.
	if revision := c.revisions[c.turn]; c.aws.Revision(revision).Active {
		c.aws.Deploy(HomeCluster, colleagueService, revision)
	}
	c.turn = (c.turn + 1) % len(colleagueTags)
}
