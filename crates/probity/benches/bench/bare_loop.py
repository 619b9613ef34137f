"""The least that a script could do: call, parse the answer, and store nothing."""

import json
import sys
import urllib.request


def probe(base_url: str, prompt: str, trials: int) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    body = json.dumps({"model": "model", "messages": [{"role": "user", "content": prompt}]}).encode()
    for _ in range(trials):
        request = urllib.request.Request(
            f"{base_url}/chat/completions", body, {"content-type": "application/json"}
        )
        with opener.open(request) as response:
            json.loads(json.load(response)["choices"][0]["message"]["content"])


if __name__ == "__main__":
    probe(sys.argv[1], sys.argv[2], int(sys.argv[3]))
