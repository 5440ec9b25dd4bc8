/* Sends one SCSI command through libiscsi, from an initiator port that is the same in every run.
 *   scsi-send URL CDB [DATA]     both in hex; without DATA it asks for up to 4 KiB
 * Prints the status, the sense key and code, and the data, all in hex. Exits 2 if the command got no answer. */
#include <iscsi/iscsi.h>
#include <iscsi/scsi-lowlevel.h>
#include <stdio.h>
#include <stdlib.h>

enum { DATA_MAX = 4096 };

static void fail(const char *why) {
  fprintf(stderr, "scsi-send: %s\n", why);
  exit(2);
}

static int from_hex(const char *text, unsigned char *bytes, int bytes_max) {
  int count = 0;
  while (count < bytes_max && sscanf(text + 2 * count, "%2hhx", &bytes[count]) == 1) count++;
  return count;
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) fail("usage: scsi-send URL CDB [DATA]");
  unsigned char cdb[16], bytes[DATA_MAX];
  int cdb_length = from_hex(argv[2], cdb, sizeof cdb);
  struct iscsi_data out = {.size = argc == 4 ? from_hex(argv[3], bytes, sizeof bytes) : 0, .data = bytes};

  struct iscsi_context *session = iscsi_create_context("iqn.2026-12.io.scsi-send:client");
  struct iscsi_url *url = iscsi_parse_full_url(session, argv[1]);
  if (!url) fail(iscsi_get_error(session));
  iscsi_set_isid_random(session, 1, 0);
  iscsi_set_session_type(session, ISCSI_SESSION_NORMAL);
  iscsi_set_timeout(session, 120);
  if (iscsi_full_connect_sync(session, url->portal, url->lun)) fail(iscsi_get_error(session));

  struct scsi_task *task =
      scsi_create_task(cdb_length, cdb, out.size ? SCSI_XFER_WRITE : SCSI_XFER_READ, out.size ? out.size : DATA_MAX);
  if (!iscsi_scsi_command_sync(session, url->lun, task, out.size ? &out : NULL)) fail(iscsi_get_error(session));
  printf("%02x %x/%04x ", task->status, task->sense.key, task->sense.ascq);
  for (int i = 0; task->status == SCSI_STATUS_GOOD && i < task->datain.size; i++) printf("%02x", task->datain.data[i]);
  printf("\n");
  iscsi_logout_sync(session);
}
