"""A bare HTTP client, so that these tests depend on none of the pipeline's."""

import requests

STORAGE = "/api/storage/v2"


def refusal(response):
    return response.status_code, response.json()["reason"]


class Client(requests.Session):
    def __init__(self, sandbox):
        super().__init__()
        self.trust_env = False
        self.url = sandbox.url
        self.headers.update({"Authorization": f"Bearer {sandbox.token}", "data-partition-id": sandbox.partition})

    def request(self, method, url, **options):
        return super().request(method, self.url + url.removeprefix(self.url), timeout=20, **options)

    def write(self, *records, **params):
        return self.put(f"{STORAGE}/records", json=records, params=params)

    def read(self, *ids, **body):
        return self.post(f"{STORAGE}/query/records", json={"records": ids, **body})

    def search(self, *ids, **body):
        query = "id:(" + " OR ".join(f'"{each}"' for each in ids) + ")" if ids else ""
        return self.post("/api/search/v2/query", json={"kind": "*:*:*:*", "query": query, **body})

    def found(self, *ids, **body):
        return [hit["id"] for hit in self.search(*ids, **body).json()["results"]]

    def grant(self, sandbox, **form):
        credentials = {"client_id": sandbox.client_id, "client_secret": sandbox.client_secret}
        return self.post("/token", data={"grant_type": "client_credentials", **credentials, **form})

    def use(self, token):
        self.headers["Authorization"] = f"Bearer {token}"
