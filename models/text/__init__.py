"""Texts to vectors: a Hugging Face encoder, run in int8 on a CPU and in half precision on CUDA."""
