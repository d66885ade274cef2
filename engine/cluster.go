package engine

import (
	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/exec"
	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/sql/pgerr"
)

// clusterFor returns the way to the cluster for one execution, or nil if it is not to be used.
func (r *run) clusterFor(executor *exec.Executor) *cluster.Statement {
	config, values := r.session.engine.tasks, r.settings
	if config == nil || values.Spark == "off" {
		return nil
	}
	return &cluster.Statement{
		Config: config, Executor: executor, Data: runtime{r.data, r},
		Required: values.Spark == "on", Threshold: values.SparkThreshold,
		BroadcastBytes: values.SparkBroadcast, Tasks: values.SparkTasks,
		Notify: func(notice *pgerr.Error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.session.notify(notice, Notice)
		},
	}
}

// exportOnCluster has tasks write the folder of a COPY TO. It reports false if that is left to the server.
func (r *run) exportOnCluster(export *dataset.Export, output filestore.Output) (count int64, done bool, err error) {
	statement, ok := r.executor().Cluster.(*cluster.Statement)
	if !ok || export.Partition == nil {
		return 0, false, nil
	}
	return statement.Export(r.plan.Root, export, output.(filestore.Folder))
}
