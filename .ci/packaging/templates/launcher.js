#!/usr/bin/env node
// Runs the native program that npm has installed for this platform, as if it had been started directly.
// The program gets this process's own standard streams, so nothing here reads or writes them.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");
const { name, version, optionalDependencies } = require("./package.json");

const IS_WINDOWS = process.platform === "win32";
const PLATFORM = `${process.platform}-${process.arch}`;
const BUILD_IT = "Build Didi from its source, with `cargo install`.";
const PARENT_POLL_MS = 500;

function refuse(problem, fix) {
  console.error(`Didi startup refused: ${problem} ${fix}`);
  process.exit(2);
}

function refuseWithoutGlibc() {
  if (process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime) {
    refuse("The program for Linux needs glibc, which this system lacks.", BUILD_IT);
  }
}

function findProgram() {
  const wanted = `${name}-${PLATFORM}`;
  if (!(wanted in optionalDependencies)) {
    const platforms = Object.keys(optionalDependencies).map((other) => other.slice(name.length + 1));
    refuse(`${name} has no program for ${PLATFORM}, only for ${platforms.join(", ")}.`, BUILD_IT);
  }
  try {
    return require.resolve(`${wanted}/bin/${IS_WINDOWS ? "didi.exe" : "didi"}`);
  } catch {
    refuseWithoutGlibc();
    refuse(
      `The package ${wanted}, which has the program, is not installed.`,
      `Install ${name} again with --include=optional, or install ${wanted}@${version} beside it.`,
    );
  }
}

function refuseToStart(program, error) {
  if (error.code === "EACCES" && !IS_WINDOWS) {
    refuse(`${program} may not be run.`, `Run: chmod +x "${program}"`);
  }
  refuseWithoutGlibc();
  refuse(`${program} does not start (${error.code}).`, `Install ${name} again.`);
}

function forwardSignals(child) {
  // A terminal sends Ctrl+C to the program too. On Windows, `kill` would end the program before it has cleared up.
  const hasTerminal = [0, 1, 2].some(isatty);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
    const reachesProgram = IS_WINDOWS || (hasTerminal && signal === "SIGINT");
    process.on(signal, () => {
      if (!reachesProgram) child.kill(signal);
    });
  }
}

// If this process is killed outright, its pipe to a waiting shell closes, and the shell ends the program.
// On Windows, Node's own job object does that.
function startWatchdog(child) {
  const script = 'read -r line; kill "$0"';
  const options = { stdio: ["pipe", "ignore", "ignore"], detached: true };
  const watchdog = spawn("/bin/sh", ["-c", script, String(child.pid)], options);
  watchdog.on("error", (error) => console.error(`Didi may outlive its launcher: ${error.message}`));
  child.on("exit", () => watchdog.kill("SIGKILL"));
}

// npx starts this process through a shell, which may die of a signal and not pass it on.
function endWithParent(child) {
  const parent = process.ppid;
  const timer = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(timer);
    child.kill("SIGTERM");
  }, PARENT_POLL_MS);
}

function endLikeProgram(code, signal) {
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  // Node survives some signals, and then ends as a shell would.
  process.exit(code ?? 128 + constants.signals[signal]);
}

function main() {
  const program = findProgram();
  let child;
  try {
    child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
  } catch (error) {
    refuseToStart(program, error);
  }
  child.on("error", (error) => refuseToStart(program, error));
  if (child.pid === undefined) return;

  forwardSignals(child);
  if (!IS_WINDOWS) {
    startWatchdog(child);
    if (process.env.npm_lifecycle_event === "npx") endWithParent(child);
  }
  child.on("exit", endLikeProgram);
}

main();
