//! `crdsmith validate` beside `kubectl apply --dry-run=server`, on HTTPRoutes with two rules each,
//! and on as many Deployments.
#![allow(clippy::unwrap_used, reason = "a benchmark stops at its first failure")]

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crdsmith_testkit::{Cli, ControlPlane, Project, Usage, measure, medians};

const ROUNDS: usize = 5;
const ROUTES: usize = 10_000;
const ROUTES_PER_FILE: usize = 100;
/// kubectl sends at most 50 requests a second, so it gets a sample.
const KUBECTL_ROUTES: usize = 1_000;

fn route(number: usize) -> String {
    format!(
        "---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: route-{number}
  labels:
    app.kubernetes.io/name: shop-{number}
spec:
  parentRefs:
    - name: edge
      sectionName: https
  hostnames:
    - shop-{number}.example.com
  rules:
    - matches:
        - path:
            type: PathPrefix
            value: /api/v{number}
          headers:
            - name: x-tenant
              value: tenant-{number}
      filters:
        - type: RequestHeaderModifier
          requestHeaderModifier:
            set:
              - name: x-route
                value: route-{number}
      backendRefs:
        - name: api-{number}
          port: 8080
    - backendRefs:
        - name: web-{number}
          port: 80
"
    )
}

fn deployment(number: usize) -> String {
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-{number}
  labels:
    app.kubernetes.io/name: shop-{number}
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: shop-{number}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: shop-{number}
    spec:
      serviceAccountName: shop
      containers:
        - name: web
          image: registry.example.com/shop:1.{number}
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: TENANT
              value: tenant-{number}
            - name: TOKEN
              valueFrom:
                secretKeyRef:
                  name: shop-{number}
                  key: token
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 256Mi
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - name: settings
              mountPath: /etc/shop
      volumes:
        - name: settings
          configMap:
            name: shop-{number}
"
    )
}

fn write_objects(
    folder: PathBuf,
    object: fn(usize) -> String,
    count: usize,
    per_file: usize,
) -> PathBuf {
    fs::create_dir(&folder).unwrap();
    for first in (0..count).step_by(per_file) {
        let mut file =
            BufWriter::new(File::create(folder.join(format!("{first:06}.yaml"))).unwrap());
        for number in first..first + per_file {
            file.write_all(object(number).as_bytes()).unwrap();
        }
    }
    folder
}

fn write_routes(cli: &Cli, routes: usize, per_file: usize) -> PathBuf {
    let folder = cli.folder().join(format!("{routes}-by-{per_file}"));
    write_objects(folder, route, routes, per_file)
}

fn validate(cli: &Cli, input: &Path, count: usize) -> Usage {
    let (usage, outcome) = measure(
        cli.command()
            .args(["validate", "--crds"])
            .arg(Project::GatewayApi.crds())
            .arg(input),
    );
    assert!(
        outcome
            .exits(0)
            .stdout
            .ends_with(&format!(": {count} valid\n"))
    );
    usage
}

/// The client's usage, with the server's CPU time added.
fn dry_run(plane: &ControlPlane, input: &Path, routes: usize) -> Usage {
    let before = plane.api_server_cpu();
    let (usage, outcome) = measure(
        plane
            .kubectl()
            .args(["apply", "--dry-run=server", "--filename"])
            .arg(input),
    );
    assert_eq!(outcome.exits(0).stdout.lines().count(), routes);
    Usage {
        cpu: usage.cpu + (plane.api_server_cpu() - before),
        ..usage
    }
}

fn main() -> ExitCode {
    let cli = Cli::new(env!("CARGO_BIN_EXE_crdsmith"));
    let plane = ControlPlane::start();
    plane.install_crds([Project::GatewayApi.crds()]);
    let mut met = true;
    let mut target = |is_met: bool, line: String| {
        println!("{} {line}", if is_met { "met   " } else { "MISSED" });
        met &= is_met;
    };

    let one = write_routes(&cli, 1, 1);
    let [ours, theirs] = medians(
        9,
        [&mut || validate(&cli, &one, 1), &mut || {
            dry_run(&plane, &one, 1)
        }],
    );
    target(
        ours.wall <= theirs.wall,
        format!(
            "one route: {:.0?}, and {:.0?} with kubectl (at most as long)",
            ours.wall, theirs.wall
        ),
    );

    let sample = write_routes(&cli, KUBECTL_ROUTES, ROUTES_PER_FILE);
    let inputs = [Some(ROUTES_PER_FILE), None].map(|per_file| {
        [ROUTES, 10 * ROUTES].map(|routes| write_routes(&cli, routes, per_file.unwrap_or(routes)))
    });
    let ours = |layout: usize, size: usize| {
        validate(&cli, &inputs[layout][size], [ROUTES, 10 * ROUTES][size])
    };
    let folder = cli.folder().join("deployments");
    let deployments = write_objects(folder, deployment, ROUTES, ROUTES_PER_FILE);
    // All in turn, since a shared machine's speed drifts.
    let [
        theirs,
        many_small,
        many_large,
        one_small,
        one_large,
        deployments,
    ] = medians(
        ROUNDS,
        [
            &mut || dry_run(&plane, &sample, KUBECTL_ROUTES),
            &mut || ours(0, 0),
            &mut || ours(0, 1),
            &mut || ours(1, 0),
            &mut || ours(1, 1),
            &mut || validate(&cli, &deployments, ROUTES),
        ],
    );
    let theirs = KUBECTL_ROUTES as f64 / theirs.cpu.as_secs_f64();

    for (layout, small, large) in [
        ("files of 100", many_small, many_large),
        ("one file", one_small, one_large),
    ] {
        let ours = ROUTES as f64 / small.cpu.as_secs_f64();
        let growth = large.wall.as_secs_f64() / small.wall.as_secs_f64();
        let megabytes = |usage: Usage| usage.peak_rss as f64 / 1e6;
        println!(
            "{ROUTES} routes in {layout}: {:.2?}, on {:.2} cores",
            small.wall,
            small.cpu.div_duration_f64(small.wall)
        );
        target(
            ours >= 80.0 * theirs,
            format!(
                "{ours:.0} a CPU second, and {theirs:.0} with kubectl and the server: {:.0} times (at least 80)",
                ours / theirs
            ),
        );
        target(
            megabytes(small) < 100.0,
            format!("{:.0} MB (under 100)", megabytes(small)),
        );
        target(
            growth <= 11.0,
            format!(
                "ten times the routes: {growth:.1} times as long (at most 11), {:.1} times the CPU time, {:.0} MB",
                large.cpu.div_duration_f64(small.cpu),
                megabytes(large)
            ),
        );
    }
    target(
        deployments.cpu <= many_small.cpu,
        format!(
            "{ROUTES} Deployments in files of 100: {:.2?} of CPU time, and {:.2?} for as many routes (at least as fast)",
            deployments.cpu, many_small.cpu
        ),
    );
    if met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
