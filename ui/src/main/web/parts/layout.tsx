import type { ComponentChildren } from "preact";
import { useEffect, useId } from "preact/hooks";
import type { Live } from "../api/useLive";
import { Icon, type IconName } from "./Icon";
import { Message } from "./text";

interface HeaderProps {
  title: string;
  parent?: [label: string, link: string];
  badges?: ComponentChildren;
  children?: ComponentChildren;
}

/** The head of a view. Its children are the view's actions. */
export function Header({ title, parent, badges, children }: HeaderProps) {
  useEffect(() => {
    document.title = `${title} · Stowage`;
  }, [title]);
  return (
    <div class="header">
      <div>
        {parent && (
          <a class="parent" href={parent[1]}>
            {parent[0]}
          </a>
        )}
        <div class="title">
          <h1>{title}</h1>
          {badges}
        </div>
      </div>
      <div class="buttons">{children}</div>
    </div>
  );
}

export function Card(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <div class="card-head">
        <h2 id={id}>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}

/** Leaves out the facts that have no value. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <p class="empty-title">{title}</p>
      {children}
    </div>
  );
}

/** A line in a card that has nothing else to show. */
export function Note({ children }: { children: ComponentChildren }) {
  return <p class="note">{children}</p>;
}

/** Shows the last answer for as long as there is one. The banner above the view says when that is out of date. */
export function Loaded<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }) {
  if (live.data !== undefined) {
    return <>{children(live.data)}</>;
  }
  return <Note>{live.error ? <Message text={live.error.message} /> : "Loading…"}</Note>;
}

/** As `Loaded`, for a view whose head comes with its data. */
export function LoadedView<T>(props: HeaderProps & { live: Live<T>; show: (data: T) => ComponentChildren }) {
  const { live, show, ...header } = props;
  if (live.data !== undefined) {
    return <>{show(live.data)}</>;
  }
  return (
    <>
      <Header {...header} />
      <div class="card">
        {live.error ? (
          <Empty icon="warning" title={live.error.status === 404 ? "Not found" : "Nothing to show"}>
            <p>
              <Message text={live.error.message} />
            </p>
          </Empty>
        ) : (
          <Empty icon="busy" title="Loading…" />
        )}
      </div>
    </>
  );
}
