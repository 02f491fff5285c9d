-- For several shards. Name them in a cluster `inlinewatch` under <remote_servers>, load schema.sql
-- and then this file on every server, and give `ship` and `fleet` --database inlinewatch_cluster.
--
-- A repeated row must reach the shard that has the first, so the sharding key is never random.

CREATE DATABASE IF NOT EXISTS inlinewatch_cluster;

CREATE TABLE IF NOT EXISTS inlinewatch_cluster.verdicts AS inlinewatch.verdicts
ENGINE = Distributed(inlinewatch, inlinewatch, verdicts, cityHash64(root));

CREATE TABLE IF NOT EXISTS inlinewatch_cluster.builds AS inlinewatch.builds
ENGINE = Distributed(inlinewatch, inlinewatch, builds, cityHash64(host));

CREATE TABLE IF NOT EXISTS inlinewatch_cluster.timelines AS inlinewatch.timelines
ENGINE = Distributed(inlinewatch, inlinewatch, timelines, cityHash64(host));

CREATE TABLE IF NOT EXISTS inlinewatch_cluster.cpu AS inlinewatch.cpu
ENGINE = Distributed(inlinewatch, inlinewatch, cpu, cityHash64(caller));

CREATE TABLE IF NOT EXISTS inlinewatch_cluster.shippers AS inlinewatch.shippers
ENGINE = Distributed(inlinewatch, inlinewatch, shippers, cityHash64(host));
