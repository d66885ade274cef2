#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>

#include "_cgo_export.h"
#include "stack.h"

size_t oriel_stack_size(void) {
	static __thread size_t size;
	if (size == 0) {
#if defined(__APPLE__)
		size = pthread_get_stacksize_np(pthread_self());
#elif defined(__linux__)
		pthread_attr_t attributes;
		if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
			pthread_attr_getstacksize(&attributes, &size);
			pthread_attr_destroy(&attributes);
		}
#endif
	}
	return size;
}

struct oriel_worker {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	// job is 0, which is no valid handle, while the worker is idle.
	uintptr_t job;
};

static void *serve(void *argument) {
	oriel_worker *worker = argument;
	pthread_mutex_lock(&worker->mutex);
	for (;;) {
		while (worker->job == 0)
			pthread_cond_wait(&worker->changed, &worker->mutex);
		orielRunJob(worker->job);
		worker->job = 0;
		pthread_cond_broadcast(&worker->changed);
	}
	return NULL;
}

oriel_worker *oriel_worker_start(size_t stack_size) {
	oriel_worker *worker = calloc(1, sizeof *worker);
	if (worker == NULL)
		return NULL;
	pthread_mutex_init(&worker->mutex, NULL);
	pthread_cond_init(&worker->changed, NULL);

	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	int failed = pthread_attr_setstacksize(&attributes, stack_size) ||
		pthread_create(&thread, &attributes, serve, worker);
	pthread_attr_destroy(&attributes);
	if (failed) {
		free(worker);
		return NULL;
	}
	return worker;
}

void oriel_worker_run(oriel_worker *worker, uintptr_t job) {
	pthread_mutex_lock(&worker->mutex);
	worker->job = job;
	pthread_cond_broadcast(&worker->changed);
	while (worker->job != 0)
		pthread_cond_wait(&worker->changed, &worker->mutex);
	pthread_mutex_unlock(&worker->mutex);
}
