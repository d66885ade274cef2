-- A subscription service, as Prisma Migrate would make it, with the SQL that people add to its migrations.
CREATE EXTENSION IF NOT EXISTS "uuid-ossp";
CREATE EXTENSION IF NOT EXISTS "citext" WITH SCHEMA "public";
SET ROLE "app-prisma";
CREATE SCHEMA IF NOT EXISTS "billing";
ALTER DEFAULT PRIVILEGES IN SCHEMA billing GRANT ALL ON TABLES TO app_worker;
ALTER DEFAULT PRIVILEGES IN SCHEMA billing GRANT ALL ON FUNCTIONS TO app_worker;
ALTER DEFAULT PRIVILEGES IN SCHEMA billing GRANT USAGE ON TYPES TO app_worker;
CREATE TABLE "_prisma_migrations" ("id" VARCHAR(36) PRIMARY KEY NOT NULL, "checksum" VARCHAR(64) NOT NULL,
  "finished_at" TIMESTAMPTZ, "started_at" TIMESTAMPTZ NOT NULL DEFAULT now(), "applied_steps_count" INTEGER NOT NULL DEFAULT 0);
CREATE TYPE "Role" AS ENUM ('USER', 'GUEST', 'ADMIN');
CREATE TYPE "billing"."Plan" AS ENUM ('FREE', 'PRO');
CREATE TABLE "User" (
  "id" TEXT NOT NULL, "email" CITEXT NOT NULL, "role" "Role" NOT NULL DEFAULT 'USER', "tags" TEXT[] DEFAULT ARRAY[]::TEXT[],
  "avatar" BYTEA, "profile" JSONB NOT NULL DEFAULT '{}', "invitedById" TEXT, "flags" BIT(4), "mask" VARBIT,
  "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP, "updatedAt" TIMESTAMP(3) NOT NULL,
  CONSTRAINT "User_pkey" PRIMARY KEY ("id"));
CREATE TABLE "Team" ("id" SERIAL NOT NULL, "publicId" UUID NOT NULL DEFAULT uuid_generate_v4(), "name" VARCHAR(191) NOT NULL,
  "opensAt" TIMETZ(0), "rating" REAL DEFAULT 0.5, "feed" XML, CONSTRAINT "Team_pkey" PRIMARY KEY ("id"));
CREATE TABLE "_TeamToUser" ("A" INTEGER NOT NULL, "B" TEXT NOT NULL);
CREATE TABLE "billing"."Invoice" (
  "id" BIGSERIAL NOT NULL, "teamId" INTEGER NOT NULL, "plans" "billing"."Plan"[] DEFAULT ARRAY['FREE']::"billing"."Plan"[],
  "amount" DECIMAL(65,30) NOT NULL DEFAULT 0, "fee" MONEY, "dueOn" DATE DEFAULT (now() + '30 days'::interval),
  "seats" SMALLSERIAL NOT NULL, CONSTRAINT "Invoice_pkey" PRIMARY KEY ("id"));
CREATE UNIQUE INDEX "User_email_key" ON "User"("email");
CREATE UNIQUE INDEX "_TeamToUser_AB_unique" ON "_TeamToUser"("A", "B");
CREATE INDEX "User_profile_idx" ON "User" USING GIN ("profile" jsonb_ops);
CREATE INDEX "Invoice_teamId_dueOn_idx" ON "billing"."Invoice"("teamId", "dueOn" DESC);
ALTER TABLE "User" ADD CONSTRAINT "User_invitedById_fkey" FOREIGN KEY ("invitedById") REFERENCES "User"("id")
  ON DELETE SET NULL ON UPDATE CASCADE;
ALTER TABLE "_TeamToUser" ADD CONSTRAINT "_TeamToUser_A_fkey" FOREIGN KEY ("A") REFERENCES "Team"("id")
  ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "billing"."Invoice" ADD CONSTRAINT "Invoice_teamId_fkey" FOREIGN KEY ("teamId") REFERENCES "Team"("id")
  ON DELETE RESTRICT ON UPDATE CASCADE;
INSERT INTO "User" VALUES ('ck1', 'Bo@example.com', 'ADMIN', '{a}', '\x89504e47', '{}', NULL, B'1010', B'1', '2025-01-01', '2025-01-01');
INSERT INTO "Team" VALUES (DEFAULT, 'c0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'Blue', '09:00+01', DEFAULT, '<feed/>');
INSERT INTO "_TeamToUser" VALUES (1, 'ck1');
INSERT INTO "billing"."Invoice" ("teamId", "amount", "fee", "dueOn") VALUES (1, 19.99, 0.3, '2025-02-01');

-- A label is removed from an enum.
BEGIN;
CREATE TYPE "Role_new" AS ENUM ('USER', 'ADMIN');
ALTER TABLE "User" ALTER COLUMN "role" DROP DEFAULT;
ALTER TABLE "User" ALTER COLUMN "role" TYPE "Role_new" USING ("role"::text::"Role_new");
ALTER TYPE "Role" RENAME TO "Role_old";
ALTER TYPE "Role_new" RENAME TO "Role";
DROP TYPE "Role_old";
ALTER TABLE "User" ALTER COLUMN "role" SET DEFAULT 'USER';
COMMIT;
ALTER TABLE "_TeamToUser" ADD CONSTRAINT "_TeamToUser_AB_pkey" PRIMARY KEY ("A", "B");
DROP INDEX "_TeamToUser_AB_unique";
ALTER INDEX "User_email_key" RENAME TO "User.email_unique";
ALTER TABLE "Team" REPLICA IDENTITY USING INDEX "Team_pkey";

CREATE DOMAIN billing.rate AS numeric CHECK (VALUE BETWEEN 0 AND 1);
CREATE FUNCTION billing.smooth(state numeric, amount numeric) RETURNS numeric IMMUTABLE STRICT RETURN (state + amount) / 2;
CREATE AGGREGATE billing.trend(numeric) (sfunc = billing.smooth, stype = numeric);
CREATE PROCEDURE billing.discount(team integer, rate billing.rate, INOUT changed bigint DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
  UPDATE billing."Invoice" SET amount = amount * (1 - rate) WHERE "teamId" = team;
  GET DIAGNOSTICS changed = ROW_COUNT;
END $$;
CREATE VIEW billing."Revenue" WITH (security_invoker = true) AS
  SELECT t."name", i."dueOn", billing.trend(i.amount) OVER (PARTITION BY t.id ORDER BY i."dueOn") AS "Trend",
    'PRO' = ANY (i.plans) AS "isPro"
  FROM "Team" t JOIN billing."Invoice" i ON i."teamId" = t.id;
GRANT USAGE ON SCHEMA billing TO app_worker, app_readers;
GRANT SELECT, UPDATE ("name") ON "Team" TO app_worker;
REVOKE USAGE ON TYPE billing."Plan" FROM PUBLIC;
GRANT USAGE ON TYPE "Role" TO app_worker;
GRANT USAGE ON DOMAIN billing.rate TO app_readers;
RESET ROLE;
ALTER VIEW billing."Revenue" OWNER TO app_worker;
