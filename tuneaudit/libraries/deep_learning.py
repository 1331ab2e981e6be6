"""Keras, PyTorch, Lightning and Hugging Face."""

import re

CALLS = {
    "keras": {"model network; trains keras": "Sequential Model"},
    "keras.models": {"model network saved (filepath: path); trains keras": "load_model"},
    "keras.layers": {
        "transformer layer": "Normalization TextVectorization Discretization",
        "lookup": "StringLookup IntegerLookup",
        "object": "Concatenate concatenate",
    },
    "keras.datasets.mnist": {"load pairs": "load_data"},
    "keras.callbacks": {
        "stopper (monitor='val_loss')": "EarlyStopping",
        "stopper checkpoint (filepath: path, monitor='val_loss', verbose, "
        "save_best_only: keeps_best=False)": "ModelCheckpoint",
    },
    "keras.utils": {
        "keep": "pad_sequences to_categorical",
        "load": "image_dataset_from_directory text_dataset_from_directory",
        "split (dataset: data, left_size: train_size, right_size: test_size, shuffle=False, "
        "seed)": "split_dataset",
    },
    "tensorflow.data.Dataset": {"keep stream (tensors: data)": "from_tensor_slices"},
    "keras.preprocessing.text": {"transformer": "Tokenizer"},
    "keras.preprocessing.image": {"stateless": "ImageDataGenerator"},
    "torch": {
        "load": "load",
        "save": "save",
        "stack": "cat concat vstack",
        "stack columns": "stack hstack",
        "statistic": "mean std var median min max sum",
        "indices": "randperm",
        "augment": "flip rot90",
        "keep": "Tensor FloatTensor LongTensor",
        "wrap": "compile",
    },
    "torch.nn": {"model network": "Module Sequential Linear", "wrap": "DataParallel"},
    "torch.nn.parallel": {"wrap": "DistributedDataParallel"},
    "torchtext.data": {"transformer": "Field", "lookup": "LabelField"},
    "torchtext.data.BucketIterator": {"wrap loads (datasets: data)": "splits"},
    "torch.nn.functional": {
        "metric": "cross_entropy nll_loss smooth_l1_loss huber_loss kl_div "
        "cosine_embedding_loss triplet_margin_loss  mse_loss l1_loss binary_cross_entropy "
        "binary_cross_entropy_with_logits",
    },
    "torch.utils.data": {
        "split lengths": "random_split",
        "subset": "Subset",
        "subset (dataset, batch_size, shuffle, sampler)": "DataLoader",
        "keep": "TensorDataset SubsetRandomSampler",
        "stack": "ConcatDataset",
    },
    "lightning": {"trainer": "Trainer", "model network": "LightningModule"},
    "lightning.pytorch.callbacks": {
        "stopper any-metric (monitor)": "EarlyStopping",
        "stopper any-metric checkpoint (dirpath, filename, monitor, "
        "*, save_top_k: keeps_best=1)": "ModelCheckpoint",
    },
    "torch_geometric.loader": {"subset (dataset)": "DataLoader DataListLoader DenseDataLoader"},
    "dgl.dataloading": {"subset (dataset, *, sampler)": "GraphDataLoader"},
    "timm": {"model network": "create_model"},
    "transformers": {
        "trainer (model, args, data_collator, train_dataset, eval_dataset)": "Trainer "
        "Seq2SeqTrainer",
        "stopper": "EarlyStoppingCallback",
    },
    "datasets": {"load": "load_dataset load_from_disk", "stack": "concatenate_datasets"},
}


def is_pretrained_network(dotted: str) -> bool:
    """`BertModel.from_pretrained`, but not `BertTokenizer.from_pretrained`."""
    return dotted.endswith("_pretrained") and bool(re.search(r"(Model|For[A-Z])\w*\.\w+$", dotted))


WEIGHT_LOADERS = frozenset({"load_state_dict", "load_weights"})

WRAPPING_METHODS = frozenset({"prepare", "setup_dataloaders", "setup_module"})
"""Methods of an accelerator that give back their arguments, moved to a device."""

BACKWARD_METHODS = frozenset({"backward", "manual_backward", "gradient", "minimize"})
"""Methods of tapes, optimizers and accelerators that train on the loss that they are given."""

_MEASURES = (
    "loss accuracy acc auc mae mse f1_score precision recall categorical_accuracy "
    "sparse_categorical_accuracy binary_accuracy"
)
EPOCH_MEASURES = tuple(f"val_{measure}" for measure in _MEASURES.split())
"""The usual keys of a Keras history that are measured on the evaluation set."""
