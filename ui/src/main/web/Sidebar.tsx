import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { ClusterContext } from "./api/cluster";
import { whole } from "./format";
import { Icon, type IconName } from "./parts/Icon";
import { Tag } from "./parts/status";

const SECTIONS: [section: string, label: string, icon: IconName][] = [
  ["", "Overview", "overview"],
  ["volumes", "Volumes", "volume"],
  ["snapshots", "Snapshots", "snapshot"],
  ["pools", "Pools", "pool"],
  ["policies", "Backups", "backup"],
  ["activity", "Activity", "activity"],
];

function ThemeChoice() {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "system");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("theme", theme);
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}

function Connection() {
  const { outage, seenAt } = useContext(ClusterContext);
  const [tone, text] = outage ? ["critical", "Not connected"] : seenAt ? ["good", "Live"] : ["plain", "Connecting"];
  return <span class={`status ${tone}`}>{text}</span>;
}

function Count({ count, tone, noun }: { count: number; tone: string; noun: string }) {
  return count === 0 ? null : (
    <span class={`count ${tone}`}>
      {whole(count)}
      <span class="unseen"> {noun}</span>
    </span>
  );
}

export function Sidebar({ section }: { section: string }) {
  const cluster = useContext(ClusterContext);
  const running = cluster.jobs.filter((job) => job.state === "RUNNING").length;
  return (
    <header class="sidebar">
      <a class="brand" href="#/">
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <rect x="7" y="3" width="10" height="8" rx="2" />
          <rect x="1" y="13" width="10" height="8" rx="2" opacity="0.7" />
          <rect x="13" y="13" width="10" height="8" rx="2" opacity="0.45" />
        </svg>
        Stowage
      </a>
      <nav aria-label="Views">
        {SECTIONS.map(([each, label, icon]) => (
          <a key={each} href={`#/${each}`} aria-current={each === section ? "page" : undefined}>
            <Icon name={icon} />
            {label}
            {each === "" && <Count count={cluster.problems} tone={cluster.worst} noun="to attend to" />}
            {each === "activity" && <Count count={running} tone="notice" noun="running" />}
          </a>
        ))}
      </nav>
      <div class="cluster">
        <span class="inline">
          <Connection />
          {cluster.name && cluster.actions.length === 0 && <Tag>Read-only</Tag>}
        </span>
        {cluster.name && (
          <p title={cluster.name}>
            {cluster.local ? "Local cluster" : "Kubernetes"}
            <small>{cluster.name}</small>
          </p>
        )}
        <ThemeChoice />
      </div>
    </header>
  );
}
