// Real Valkey and S3 servers on loopback, for replicas to share.

import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { type Running, freePort, launch, scratchFolder, until } from "./process.ts";

export interface Store {
  /** For the config's `valkey_url` or `s3_url`. */
  url: string;
  /** Starts it again after `stop`, at the same address and with the same folder. */
  start(): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<void>;
  signal(signal: NodeJS.Signals): void;
}

/** With these set, the S3 client never looks for a machine's role. */
export const S3_CREDENTIALS = { AWS_ACCESS_KEY_ID: "fleet-access-key", AWS_SECRET_ACCESS_KEY: "fleet-secret-key" };
export const VALKEY_PASSWORD = "fleet-valkey-password";

async function started(url: string, command: string, args: string[], ready: () => Promise<boolean>): Promise<Store> {
  const cwd = scratchFolder();
  let running: Running;
  const store: Store = {
    url,
    async start() {
      running = launch(command, args, { cwd, env: { PATH: process.env.PATH, HOME: cwd } });
      await until(command, () => running.child.exitCode !== null || ready());
      if (running.child.exitCode !== null) throw new Error(`${command} did not start:\n${running.output()}`);
    },
    stop: async (signal) => void (await running.stop(signal)),
    signal: (signal) => void running.child.kill(signal),
  };
  await store.start();
  return store;
}

/** It keeps nothing across a restart. */
export async function startValkey(): Promise<Store> {
  const port = await freePort();
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", VALKEY_PASSWORD];
  return started(`redis://:${VALKEY_PASSWORD}@127.0.0.1:${port}`, "valkey-server", args, async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    return Boolean(socket.destroy());
  });
}

const PARTS = ["master", "volume", "filer", "s3"];

/** SeaweedFS, with one bucket whose artifacts take only signed requests. */
export async function startS3(): Promise<Store> {
  const folder = scratchFolder();
  const credentials = [{ accessKey: S3_CREDENTIALS.AWS_ACCESS_KEY_ID, secretKey: S3_CREDENTIALS.AWS_SECRET_ACCESS_KEY }];
  const identities = [
    { name: "plansmith", credentials, actions: ["Read:plans", "Write:plans", "List:plans"] },
    { name: "anonymous", actions: ["Write:plans/ready/*"] },
  ];
  writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities }));
  const distinct = new Set<number>();
  while (distinct.size < 8) distinct.add(await freePort());
  const ports = [...distinct];
  const [filer, s3] = [ports[4], ports[6]];
  const args = [
    "server", `-dir=${folder}`, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
    ...PARTS.flatMap((part, at) => [`-${part}.port=${ports[2 * at]}`, `-${part}.port.grpc=${ports[2 * at + 1]}`]),
    "-master.volumeSizeLimitMB=256", "-master.electionTimeout=1s", "-volume.max=32", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0",
    "-filer", `-filer.localSocket=${folder}/filer.sock`,
    "-s3", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", `-s3.config=${folder}/s3.json`, `-s3.localSocket=${folder}/s3.sock`,
  ];
  const url = `s3://plans/fleet?region=us-east-1&endpoint=http://127.0.0.1:${s3}`;
  // It has no flag for where these go.
  process.on("exit", () => PARTS.forEach((part, at) => rmSync(`/tmp/seaweedfs-${part}-grpc-${ports[2 * at + 1]}.sock`, { force: true })));
  const put = async (port: number, path: string): Promise<boolean> => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method: "PUT", body: "x".repeat(8192) });
    await response.arrayBuffer();
    return response.ok;
  };
  // A file makes the bucket. A new master then holds the next write back for several seconds.
  return started(url, "weed", args, async () => (await put(filer, "/buckets/plans/made")) && put(s3, "/plans/ready/probe"));
}
