import { ago, NONE } from "../format";
import { linkTo } from "../route";

/** The command's words, with the commands that they quote set as code. */
export function Message({ text }: { text: string }) {
  const parts = text.split(/'((?:stowage|kubectl|kill) [^']*)'/);
  return <span class="message">{parts.map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part))}</span>;
}

export function Age({ time }: { time: string }) {
  return time ? (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {ago(time)}
    </time>
  ) : (
    <span>{NONE}</span>
  );
}

/** People know a volume by its claim, if it has one. */
export function VolumeLink({ name, claim }: { name: string; claim: string }) {
  return (
    <>
      <a href={linkTo("volumes", name)}>{claim || name}</a>
      {claim && <small>{name}</small>}
    </>
  );
}
