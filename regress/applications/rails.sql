-- A shop, as Active Record's migrations and the usual gems would make it.
CREATE EXTENSION IF NOT EXISTS "plpgsql";
CREATE EXTENSION IF NOT EXISTS "pgcrypto";
CREATE EXTENSION IF NOT EXISTS "citext";
SET ROLE app_rails;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO app_readers;
ALTER DEFAULT PRIVILEGES GRANT USAGE, SELECT ON SEQUENCES TO app_worker;
CREATE TABLE "schema_migrations" ("version" character varying NOT NULL PRIMARY KEY);
CREATE TABLE "ar_internal_metadata" ("key" character varying NOT NULL PRIMARY KEY, "value" character varying,
  "created_at" timestamp(6) NOT NULL, "updated_at" timestamp(6) NOT NULL);
CREATE TYPE "order_state" AS ENUM ('cart', 'paid', 'shipped');
ALTER TYPE "order_state" ADD VALUE 'refunded' AFTER 'paid';

CREATE TABLE "users" (
  "id" bigserial primary key, "email" citext DEFAULT '' NOT NULL, "encrypted_password" character varying DEFAULT '' NOT NULL,
  "reset_password_token" character varying, "sign_in_count" integer DEFAULT 0 NOT NULL, "current_sign_in_ip" inet,
  "roles" character varying[] DEFAULT '{}' NOT NULL, "settings" jsonb DEFAULT '{}' NOT NULL, "discarded_at" timestamp(6),
  "created_at" timestamp(6) NOT NULL, "updated_at" timestamp(6) NOT NULL);
CREATE UNIQUE INDEX "index_users_on_email" ON "users" ("email") WHERE discarded_at IS NULL;
CREATE UNIQUE INDEX "index_users_on_reset_password_token" ON "users" ("reset_password_token");
CREATE INDEX "index_users_on_settings" ON "users" USING gin ("settings" jsonb_path_ops);
CREATE INDEX "index_users_on_roles" ON "users" USING gin ("roles");
CREATE INDEX "index_users_on_locale" ON "users" ((settings ->> 'locale'));

CREATE TABLE "products" (
  "id" uuid DEFAULT gen_random_uuid() NOT NULL PRIMARY KEY, "name" character varying NOT NULL, "slug" character varying(80),
  "price_cents" integer DEFAULT 0 NOT NULL, "price_currency" character varying DEFAULT 'USD' NOT NULL, "weight" float,
  "offer" tsrange, "searchable" tsvector, "lock_version" integer DEFAULT 0, "ancestry" character varying COLLATE "C",
  "upper_name" character varying GENERATED ALWAYS AS (upper(name)) STORED,
  CONSTRAINT price_is_positive CHECK (price_cents >= 0),
  CONSTRAINT known_currency CHECK (price_currency IN ('USD', 'EUR')));
CREATE INDEX "index_products_on_searchable" ON "products" USING gin ("searchable");
CREATE INDEX "index_products_on_lower_name" ON "products" (lower(name) varchar_pattern_ops);
COMMENT ON COLUMN "products"."price_cents" IS 'in the smallest unit';

CREATE TABLE "orders" (
  "id" bigserial primary key, "user_id" bigint NOT NULL, "state" order_state DEFAULT 'cart' NOT NULL,
  "total" decimal(12,2) DEFAULT 0.0, "placed_on" date DEFAULT CURRENT_DATE, "ships_in" interval, "slot" time,
  "created_at" timestamp(6) DEFAULT CURRENT_TIMESTAMP NOT NULL,
  CONSTRAINT "fk_rails_f868b47f6a" FOREIGN KEY ("user_id") REFERENCES "users" ("id") ON DELETE CASCADE);
CREATE INDEX CONCURRENTLY "index_orders_on_user_id_and_created_at" ON "orders" ("user_id", "created_at" DESC NULLS LAST)
  INCLUDE ("total") WHERE state <> 'cart';
CREATE STATISTICS orders_by_user (dependencies) ON user_id, state FROM orders;
CREATE TABLE "line_items" ("order_id" bigint NOT NULL, "product_id" uuid NOT NULL, "quantity" smallint DEFAULT 1,
  PRIMARY KEY ("order_id", "product_id"));
ALTER TABLE "line_items" ADD CONSTRAINT "fk_rails_2dc2e5c22c" FOREIGN KEY ("order_id") REFERENCES "orders" ("id") NOT VALID;
ALTER TABLE "line_items" VALIDATE CONSTRAINT "fk_rails_2dc2e5c22c";
ALTER TABLE "line_items" REPLICA IDENTITY FULL;

CREATE TABLE "active_storage_blobs" ("id" bigserial primary key, "key" character varying NOT NULL, "metadata" text,
  "byte_size" bigint NOT NULL, "thumbnail" bytea);
CREATE TABLE "active_storage_attachments" ("id" bigserial primary key, "record_type" character varying NOT NULL,
  "record_id" bigint NOT NULL, "blob_id" bigint NOT NULL REFERENCES active_storage_blobs);
CREATE TABLE "good_jobs" ("id" uuid DEFAULT public.gen_random_uuid() NOT NULL PRIMARY KEY, "priority" integer,
  "serialized_params" jsonb, "labels" text[], "finished_at" timestamp(6), "cron_key" text)
  WITH (autovacuum_vacuum_scale_factor = 0.01, fillfactor = 80);
CREATE INDEX "index_good_jobs_unfinished" ON "good_jobs" ("priority" DESC NULLS LAST) WHERE (finished_at IS NULL);
CREATE TABLE versions (id bigserial, item_type varchar NOT NULL, object json, created_at timestamp NOT NULL,
  PRIMARY KEY (id, created_at)) PARTITION BY RANGE (created_at);
CREATE TABLE versions_2025 PARTITION OF versions FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
CREATE TABLE versions_default PARTITION OF versions DEFAULT;
CREATE INDEX index_versions_on_created_at ON versions USING brin (created_at);

CREATE FUNCTION touch_updated_at() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.updated_at := now();
  RETURN NEW;
END $$;
CREATE FUNCTION order_total(wanted bigint, tax numeric DEFAULT 0.2) RETURNS numeric LANGUAGE sql STABLE PARALLEL SAFE AS $$
  SELECT sum(quantity * price_cents) / 100.0 * (1 + tax)
  FROM public.line_items JOIN public.products ON id = product_id WHERE order_id = wanted $$;
CREATE VIEW "customer_summaries" AS
  SELECT users.id AS user_id, users.email, count(orders.id) FILTER (WHERE orders.state = 'paid') AS paid,
    coalesce(sum(orders.total), 0) AS spent, rank() OVER (ORDER BY sum(orders.total) DESC NULLS LAST) AS standing
  FROM users LEFT JOIN orders ON orders.user_id = users.id WHERE users.discarded_at IS NULL GROUP BY users.id;
CREATE MATERIALIZED VIEW "daily_sales" AS
  SELECT date_trunc('day', created_at)::date AS day, sum(total) AS total,
    sum(sum(total)) OVER (ORDER BY date_trunc('day', created_at)::date ROWS 6 PRECEDING) AS week
  FROM orders WHERE state IN ('paid', 'shipped') GROUP BY 1;
CREATE UNIQUE INDEX ON daily_sales (day);

REVOKE SELECT ON users FROM app_readers;
GRANT SELECT (id, email, created_at) ON users TO app_readers;
GRANT SELECT, INSERT, UPDATE, DELETE ON good_jobs, versions TO app_worker;
REVOKE EXECUTE ON FUNCTION order_total FROM PUBLIC;
GRANT EXECUTE ON FUNCTION order_total TO app_worker WITH GRANT OPTION;

INSERT INTO schema_migrations VALUES ('20250101000000'), ('20250214093000');
INSERT INTO users (email, current_sign_in_ip, roles, settings, created_at, updated_at)
  VALUES ('Ann@example.com', '192.0.2.7', '{admin}', '{"locale": "sv"}', '2025-01-02', '2025-01-03');
INSERT INTO products (id, name, offer, searchable)
  VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'Tea', '[2025-01-01,2025-02-01)', 'tea:1A green:2');
INSERT INTO orders (user_id, state, total, placed_on, created_at) VALUES (1, 'paid', 12.5, '2025-03-01', '2025-03-01 10:00');
INSERT INTO line_items VALUES (1, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 2);
INSERT INTO versions (item_type, object, created_at) VALUES ('Order', '{"a": 1}', '2025-06-01'), ('User', NULL, '2020-01-01');
REFRESH MATERIALIZED VIEW daily_sales;
