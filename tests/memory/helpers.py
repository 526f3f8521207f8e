"""What the memory tests share."""

import json

from langchain_core.embeddings import Embeddings

from memory_bandit.memory.store import Memory

TOPICS = [("bear", "beast", "熊"), ("sword", "blade", "剣"), ("exit", "goal"), ("tea", "drink")]


class TopicEmbeddings(Embeddings):
    """Knows a few synonyms, and remembers what it was asked."""

    def __init__(self, model="topics", padding=0):
        self.model, self.padding = model, padding
        self.batches = []
        self.failure = None

    def embed_documents(self, texts):
        self.batches.append(texts)
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        if self.failure:
            raise self.failure
        topics = [float(any(word in text.lower() for word in words)) for words in TOPICS]
        return [*topics, 0.1, *[0.0] * self.padding]


def memory_of(db, *texts, thread="t", head=None, **options):
    memory = Memory(db, thread=thread, head=head, **options)
    for text in texts:
        memory.add("", text)
    return memory


def texts(hits):
    return [hit.note.text for hit in hits]


def all_texts(memory):
    return [note.text for note in memory.notes()]


def json_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
