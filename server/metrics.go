package server

import (
	"errors"
	"log/slog"
	"net/http"
	"runtime/pprof"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/orieldb/oriel/engine"
)

func (s *Server) serveMetrics(address string, database *engine.Engine, logger *slog.Logger) error {
	listener, err := s.listen(address, true)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(newRegistry(database), promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /debug/pprof/{name}", serveProfile)
	web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("the metrics server stopped", "error", err)
		}
	}()
	s.stops = append(s.stops, func() error {
		defer func() { <-done }()
		return web.Close()
	})
	logger.Info("serving metrics", "address", listener.Addr().String())
	return nil
}

func newRegistry(database *engine.Engine) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(subscriptionCollector{database})
	for _, metric := range database.Metrics() {
		options := prometheus.Opts{Namespace: "oriel", Name: metric.Name, Help: metric.Help}
		if metric.Counter {
			registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts(options), metric.Value))
		} else {
			registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts(options), metric.Value))
		}
	}
	return registry
}

// serveProfile stands in for net/http/pprof, whose import would add handlers to the default mux
// of every program that embeds a server.
func serveProfile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if profile := pprof.Lookup(name); profile != nil {
		debug, _ := strconv.Atoi(r.FormValue("debug"))
		_ = profile.WriteTo(w, debug) // Only the client's leaving can make it fail.
		return
	}
	if name != "profile" {
		http.NotFound(w, r)
		return
	}
	seconds, err := strconv.Atoi(r.FormValue("seconds"))
	if err != nil {
		seconds = 30
	}
	if err := pprof.StartCPUProfile(w); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	defer pprof.StopCPUProfile()
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-r.Context().Done():
	}
}
