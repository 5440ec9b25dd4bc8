import type { Problem } from "../api/types";
import { linkTo } from "../route";
import { Icon } from "./Icon";
import { Message } from "./text";

const SECTIONS: Record<string, Parameters<typeof linkTo>[0]> = {
  volume: "volumes",
  pool: "pools",
  backuppolicy: "policies",
};

function Subject({ problem }: { problem: Problem }) {
  const [kind = "", name = ""] = problem.subject.split("/");
  const section = SECTIONS[kind];
  const title = problem.claim ? `${problem.claim} (${name})` : problem.subject.replace("/", " ");
  return <strong>{section ? <a href={linkTo(section, name)}>{title}</a> : title}</strong>;
}

/** What `stowage status` lists, each with its next step. A view of one resource leaves the subject out. */
export function Problems({ problems, subjects = false }: { problems: Problem[]; subjects?: boolean }) {
  return problems.length === 0 ? null : (
    <ul class={subjects ? "problems" : "problems card"}>
      {problems.map((problem, at) => (
        <li key={`${problem.subject} ${at}`} class={problem.severity}>
          <Icon name={problem.severity} />
          <div>
            <p>
              <span class="unseen">{problem.severity}: </span>
              {subjects && <Subject problem={problem} />} <Message text={problem.reason} />
            </p>
            <p class="next">
              Next: <Message text={problem.next} />
            </p>
          </div>
        </li>
      ))}
    </ul>
  );
}
