package status

import (
	"context"
	"reflect"
	"time"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/panics"
	"github.com/slipway/slipway/internal/stamp"
)

const (
	// extrasPeriod is how often a cluster's lock and its services' bounds are read.
	extrasPeriod = 10 * time.Second
	// gathering lets the rows that are planned at about the same time share their first read.
	gathering = 200 * time.Millisecond
)

// extras are the parts of a status that are read for a whole cluster at once.
type extras struct {
	// clusterLock is replaced only when it differs.
	clusterLock *stamp.Lock
	autoscaled  bool
	bounds      event.Bounds
	boundsGap   string
}

func (c *cluster) keepReadingExtras(ctx context.Context) {
	var lock *stamp.Lock
	for {
		select {
		case <-c.grown:
			_ = pace.Sleep(ctx, gathering)
		case <-time.After(extrasPeriod):
		case <-ctx.Done():
			return
		}
		rows := c.current()
		names := make([]string, len(rows))
		for i, row := range rows {
			names[i] = row.name
		}
		s := c.scope
		reader := quietReader{Reader: s.Job.Watch.Reader(s.Spec.ID(), 0), session: s.Session, sparing: true}
		var ranges map[string]awsapi.Range
		err := panics.Catch(func() (err error) {
			if now := s.ClusterLock(ctx, reader, 0); !reflect.DeepEqual(now, lock) {
				lock = now
			}
			ranges, err = s.Session.AutoscalingOf(ctx, reader, awsapi.Report, s.Cluster(), names)
			return err
		})
		if ctx.Err() != nil {
			return
		}
		for _, row := range rows {
			bounds, autoscaled := ranges[row.name]
			found := extras{clusterLock: lock, autoscaled: autoscaled, bounds: event.Bounds{Min: int(bounds.Min), Max: int(bounds.Max)}}
			if err != nil {
				found.boundsGap = explain(err)
			}
			row.setExtras(found)
		}
	}
}
