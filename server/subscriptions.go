package server

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/orieldb/oriel/engine"
)

func subscriptionMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("oriel_subscription_"+name, help, append([]string{"database", "subscription"}, labels...), nil)
}

var (
	subscriptionLag       = subscriptionMetric("lag_seconds", "Age of the source's state that readers see.")
	subscriptionErrors    = subscriptionMetric("errors_total", "Failures, after each of which it tries again.")
	subscriptionLastError = subscriptionMetric("last_error_time_seconds", "When it last failed.", "sqlstate")
)

// subscriptionCollector gives the metrics that each subscription has.
type subscriptionCollector struct{ engine *engine.Engine }

func (subscriptionCollector) Describe(out chan<- *prometheus.Desc) {
	out <- subscriptionLag
	out <- subscriptionErrors
	out <- subscriptionLastError
}

func (c subscriptionCollector) Collect(out chan<- prometheus.Metric) {
	for _, s := range c.engine.Subscriptions() {
		if lag, known := s.Lag(); known {
			out <- prometheus.MustNewConstMetric(subscriptionLag, prometheus.GaugeValue, lag.Seconds(), s.Database, s.Name)
		}
		out <- prometheus.MustNewConstMetric(subscriptionErrors, prometheus.CounterValue, float64(s.Failures),
			s.Database, s.Name)
		if s.LastError != nil { // The message stays out, as it can quote values and the metrics have no password.
			out <- prometheus.MustNewConstMetric(subscriptionLastError, prometheus.GaugeValue, float64(s.FailedAt.Unix()),
				s.Database, s.Name, string(s.LastError.Code))
		}
	}
}
