package server

import (
	"fmt"

	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/cluster/spark"
)

const defaultTaskMemory = 1 << 30

// Spark describes a Spark cluster. The zero value is none.
type Spark struct {
	// URL is that of its Spark Connect server: sc://host:15002, or sc://host:443/;use_ssl=true.
	URL string
	// Token, if set, is sent with each request. CAFile names the PEM certificates to trust, in place of the system's.
	Token, CAFile string
	// Program is the file of the oriel command that tasks run, which must be of the server's version.
	Program string
	// TaskMemory is the memory limit of each task; by default, 1GB.
	TaskMemory int64
}

// connectSpark checks the configuration. It makes no request of the cluster, which may be down.
func (s *Server) connectSpark(config Spark) (cluster.Scheduler, error) {
	if config.URL == "" {
		return nil, nil
	}
	if config.TaskMemory != 0 && config.TaskMemory < minMemoryLimit {
		return nil, fmt.Errorf("the memory limit of a task must be at least %dMB", minMemoryLimit>>20)
	}
	client, err := spark.New(spark.Config{
		URL: config.URL, Token: config.Token, CAFile: config.CAFile, Program: config.Program,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot use --spark: %w", err)
	}
	s.stops = append(s.stops, client.Close)
	return client, nil
}
