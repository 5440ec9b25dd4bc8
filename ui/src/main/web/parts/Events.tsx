import type { EventRow, Items } from "../api/types";
import { useLive } from "../api/useLive";
import { Card, Loaded, Note } from "./layout";
import { Table } from "./Table";
import { Age, Message } from "./text";

const PAUSE_MILLIS = 5000;

/** `of` is the resource's path in the API. */
export function Events({ of }: { of: string }) {
  const live = useLive<Items<EventRow>>(`${of}/events`, PAUSE_MILLIS);
  return (
    <Card title="Events">
      <Loaded live={live}>
        {({ items }) =>
          items.length === 0 ? (
            <Note>No recent events.</Note>
          ) : (
            <Table
              label="Events"
              rows={items}
              rowKey={(event) => String(items.length - items.indexOf(event))}
              columns={[
                {
                  title: "Event",
                  cell: (event) => <span class={`status ${event.warning ? "warning" : "plain"}`}>{event.reason}</span>,
                },
                { title: "When", cell: (event) => <Age time={event.time} /> },
                { title: "Message", kind: "text", cell: (event) => <Message text={event.message} /> },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
