// Prometheus's text format. Rids are left out: each would be a time series of its own, for ever.

import { printable } from "../../engine/platform/text";
import type { LeaseStats, Share } from "../../engine/reporting/metrics/lease-stats";

type Labels = Record<string, string>;
type Sample = [labels: Labels, value: number];

interface Family {
  name: string;
  help: string;
  samples: Sample[];
}

/** Every sample names its repository, so that the files of several can share one collector. */
export function renderPrometheus(repository: string, stats: LeaseStats): string {
  return familiesOf(stats)
    .filter(({ samples }) => samples.length > 0)
    .flatMap(({ name, help, samples }) => [
      `# HELP treeward_${name} ${help}`,
      `# TYPE treeward_${name} ${name.endsWith("_total") ? "counter" : "gauge"}`,
      ...samples.map(([labels, value]) => `treeward_${name}{${spellLabels({ repository, ...labels })}} ${value}`),
    ])
    .join("\n");
}

function familiesOf({ counts, rate, files, perRole, perIsolation, differences, skippedLines }: LeaseStats): Family[] {
  const { totalTerminal: ended, estimatedActive: active, estimatedLeaked: leaked } = rate;
  const family = (name: string, help: string, samples: Sample[]) => ({ name, help, samples });
  return [
    family("lease_events_total", "Lease events recorded.", by("kind", counts)),
    family("leases", "Leases, as estimated from the events.", by("state", { active, leaked, ended })),
    family(
      "lease_files",
      "Leases on file, which are the truth.",
      by("state", { active: files.active, leaked: files.leaked, damaged: files.damaged }),
    ),
    family("lease_differences", "Leases on which the events and the files differ.", [[{}, differences.count]]),
    family(
      "role_leases",
      "Leases of each role, as estimated from the events.",
      perRole.flatMap(({ role, ...share }) => byState(share, { role })),
    ),
    family(
      "isolation_leases",
      "Leases of each isolation, as estimated from the events.",
      perIsolation.flatMap(({ isolation, ...share }) => byState(share, { isolation })),
    ),
    family("lease_lifetime_average_seconds", "Mean lifetime of the ended leases.", seconds(rate.avgLifetimeMs)),
    family("lease_lifetime_p99_seconds", "99th percentile of their lifetimes.", seconds(rate.p99LifetimeMs)),
    family("skipped_event_lines", "Lines of the event streams that could not be used.", [[{}, skippedLines]]),
  ];
}

function by(label: string, values: Record<string, number>, others: Labels = {}): Sample[] {
  return Object.entries(values).map(([name, value]) => [{ ...others, [label]: name }, value]);
}

function byState({ count, active, leaked }: Share, labels: Labels): Sample[] {
  return by("state", { active, leaked, ended: count - active - leaked }, labels);
}

function seconds(ms: number | null): Sample[] {
  return ms === null ? [] : [[{}, ms / 1000]];
}

function spellLabels(labels: Labels): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${printable(value).replace(/["\\]/g, "\\$&")}"`)
    .join(",");
}
