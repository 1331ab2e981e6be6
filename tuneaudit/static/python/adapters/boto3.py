"""boto3: an object of S3 is a file whose path is its key, in a folder of which we know nothing."""

from tuneaudit.static.data import api
from tuneaudit.static.python import paths
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Config, Dict, Object, Option, Scalar, Value


@handles("boto3", "client")
def _client(machine: Machine, name: str, call: Call) -> Value:
    bucket = machine.shared.setdefault("boto3", Config()).entries.setdefault("bucket", Option())

    def place(call: Call, position: int | None) -> Value:
        return paths.joined(machine, [bucket, call.get(position, "Key") or Scalar()], call.site)

    def upload(call: Call) -> Value:
        content = paths.content_of(machine, call.get(0, "Filename", "Fileobj", "Body"))
        return api.save(machine, place(call, 2), content)

    def download(call: Call) -> Value:
        content = api.saved_at(machine, place(call, 1))
        return api.save(machine, call.get(2, "Filename", "Fileobj"), content)

    return Object(
        {
            **dict.fromkeys(("put_object", "upload_file", "upload_fileobj"), Builtin(upload)),
            **dict.fromkeys(("download_file", "download_fileobj"), Builtin(download)),
            "get_object": Builtin(lambda call: Dict({"Body": place(call, None)})),
        }
    )
