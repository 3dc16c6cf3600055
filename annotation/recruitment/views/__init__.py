"""What participants' links serve.

No view needs or sets a cookie. A forged request would need the token, which is the whole
credential, so Django's check against forgery, which needs a cookie, is left out.
"""
